"""Records to JSON and back. Reading checks each value against its field's type."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ir.errors import InputError

Record = TypeVar("Record")


def dump_json(value: object) -> str:
    # msgspec's own encoder refuses the lone surrogates that an undecodable file name leaves.
    return json.dumps(msgspec.to_builtins(value), indent=2) + "\n"


def read_record(
    kind: type[Record], path: Path, complete: Callable[[Any], object] = lambda fields: fields
) -> Record:
    """`complete` adds the fields that are kept in other files."""
    try:
        return msgspec.convert(complete(json.loads(path.read_bytes())), kind)
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from error
    except (msgspec.ValidationError, ValueError, TypeError, KeyError, RecursionError) as error:
        line = f":{error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise damaged(f"{path}{line}", error) from error


def damaged(place: str, error: Exception) -> InputError:
    return InputError(f"{place}: damaged record ({error}); restore it or move it out of the corpus")
