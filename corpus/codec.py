"""Records to JSON and back. Reading checks each value against its field's type."""

import json
from collections.abc import Callable
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from ir.errors import InputError

Record = TypeVar("Record")


def dump_json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def read_record(
    kind: type[Record], path: Path, complete: Callable[[Any], object] = lambda fields: fields
) -> Record:
    """`complete` adds the fields that are kept in other files."""
    try:
        return cast(Record, _decoder(cast(Any, kind))(complete(json.loads(path.read_bytes()))))
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        line = f":{error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(
            f"{path}{line}: damaged record ({error}); restore it or move it out of the corpus"
        ) from error


@cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:  # always `X | None`
        present = _decoder(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        element = _decoder(arguments[0])
        return lambda value: tuple(map(element, _expect(value, list)))
    if origin is dict:
        entry = _decoder(arguments[1])
        return lambda value: {key: entry(item) for key, item in _expect(value, dict).items()}
    if isinstance(kind, type) and is_dataclass(kind):
        fields = {name: _decoder(hint) for name, hint in get_type_hints(kind).items()}
        return lambda value: kind(
            **{key: fields[key](v) for key, v in _expect(value, dict).items() if key in fields}
        )
    if issubclass(kind, Enum):
        return cast(Callable[[Any], Any], kind)
    if kind is float:
        return lambda value: float(_expect(value, float, int))
    return lambda value: _expect(value, kind)


def _expect(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(f"expected {kinds[0].__name__}, found {value!r:.40}")
    return value
