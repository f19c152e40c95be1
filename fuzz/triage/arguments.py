"""Reads the values that a user gives for a function's arguments."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ir.attributes import Dense
from ir.edit import constants_in
from ir.elements import describe
from ir.errors import InputError
from ir.parser import ParseError, parse
from ir.printer import print_type
from ir.program import Op, Value
from ir.types import Tensor
from oracles.spec.shapes import compatible


def arguments_of(function: Op, written: Sequence[str], noted: Mapping[str, Dense]) -> list[Dense]:
    """Those that are written go first, in order. The rest must be noted in the file."""
    arguments, name = function.regions[0].arguments, function.attributes["sym_name"]
    if len(written) > len(arguments):
        raise InputError(f"@{name} takes {len(arguments)} arguments, but has {len(written)}")
    given = [_read(text, argument) for text, argument in zip(written, arguments, strict=False)]
    for argument in arguments[len(written) :]:
        if argument.name not in noted:
            raise InputError(f"@{name} needs a value for {_show(argument)}; give it with --arg")
        given.append(noted[argument.name])
    for argument, data in zip(arguments, given, strict=True):
        shape, element = _as_tensor(argument)
        if data.type.element != element or not compatible(shape, data.type.shape):
            raise InputError(f"{print_type(data.type)} does not fit {_show(argument)}")
    return given


def noted_inputs(text: str) -> dict[str, Dense]:
    """The arguments that a case file has as comments."""
    inputs = {}
    for name, literal in re.findall(r"^// (%\w+) = (dense<.*)$", text, re.M):
        with suppress(ParseError, KeyError):
            inputs[name] = read_literal(literal)
    return inputs


def read_literal(literal: str) -> Dense:
    return constants_in(parse(f"%0 = arith.constant {literal}").ops)["%0"]


def _show(argument: Value) -> str:
    return f"{argument.name}: {print_type(argument.type)}"


def _as_tensor(argument: Value) -> Tensor:
    return argument.type if isinstance(argument.type, Tensor) else Tensor((), str(argument.type))


def _read(text: str, argument: Value) -> Dense:
    try:
        if text.lstrip().startswith("dense<"):
            literal = text if ":" in text else f"{text} : {print_type(_as_tensor(argument))}"
            return read_literal(literal)
        is_file = text.endswith(".npy")
        return _from_array(np.load(Path(text)) if is_file else np.array(json.loads(text)), argument)
    except ParseError as error:
        raise InputError(f"--arg for {_show(argument)}: {str(error).partition(' ')[2]}") from None
    except (KeyError, ValueError, EOFError, RecursionError) as error:
        raise InputError(f"--arg: cannot read '{text[:60]}' as {_show(argument)}") from error


def _from_array(array: np.ndarray[tuple[int, ...], np.dtype[np.generic]], argument: Value) -> Dense:
    """One number fills a static type."""
    declared = _as_tensor(argument)
    element, values = describe(declared.element), tuple(array.ravel().tolist())
    if array.dtype.kind not in ("biuf" if element.kind == "float" else "biu"):
        raise ValueError(array.dtype)
    if element.kind != "float" and not element.low <= min(values) <= max(values) <= element.high:
        raise InputError(f"--arg: a value is out of range for {_show(argument)}")
    shape = declared.shape if declared.is_static and not array.shape else array.shape
    convert = float if element.kind == "float" else int
    return Dense(Tensor(shape, declared.element), tuple(map(convert, values)))
