"""The MLIR around a function that calls it with fixed inputs and prints what it returns.

Each result takes two lines: its sizes, then its elements, each followed by a comma.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ir.attributes import Dense, Scalar
from ir.bits import wrap
from ir.elements import describe
from ir.printer import print_attribute, print_type
from ir.program import Op
from ir.types import Tensor, Type
from oracles.inputs import Run
from oracles.samples import is_float
from oracles.spec.interpreter import Result

HEADING = "// The rest calls the program and prints each result's sizes and elements.\n"

_DECLARATIONS = """\
func.func private @printI64(i64)
func.func private @printF64(f64)
func.func private @printComma()
func.func private @printNewline()
"""
# The runner's library prints six digits.
_PRINT_ERROR = 1e-5
_RUNNABLE = re.compile(r"u?i\d+|index|b?f16|f32|f64")
_MAX_ELEMENTS = {"u": 64}  # Unsigned data takes two lines an element.


def can_call(run: Run) -> bool:
    types = [data.type for data in run.inputs.values()] + [result.type for result in run.expected]
    return bool(run.expected) and all(
        _RUNNABLE.fullmatch(element)
        and math.prod(n or 1 for n in shape or ()) <= _MAX_ELEMENTS.get(element[0], 4096)
        for shape, element in types
    )


def caller(name: str, callee: str, function: Op, runs: Sequence[Run]) -> str:
    """A function that makes the calls and prints the results."""
    tags = [""] if len(runs) == 1 else [f"r{number}_" for number in range(len(runs))]
    calls = [_call(tag, callee, function, run) for tag, run in zip(tags, runs, strict=True)]
    return define(name, "", [line for lines in calls for line in lines])


def _call(tag: str, callee: str, function: Op, run: Run) -> list[str]:
    body = function.regions[0]
    inputs = [f"%{tag}in{index}" for index in range(len(body.arguments))]
    lines = []
    for name, argument, data in zip(inputs, body.arguments, run.inputs.values(), strict=True):
        lines += _input(name, data, argument.type)
    takes = ", ".join(print_type(value.type) for value in body.arguments)
    gives = [print_type(value.type) for value in body.ops[-1].operands]
    outputs = [f"%{tag}out{index}" for index in range(len(gives))]
    call = f"call @{callee}({', '.join(inputs)}) : ({takes}) -> ({', '.join(gives)})"
    lines.append(f"{', '.join(outputs)} = {call}")
    for name, declared, result in zip(outputs, gives, run.expected, strict=True):
        printed = print_type(_any_sizes(result.type))
        lines += [
            f"{name}_any = tensor.from_elements {name} : {printed}"
            if result.scalar
            else f"{name}_any = tensor.cast {name} : {declared} to {printed}",
            f"call @{_printer_name(result.type)}({name}_any) : ({printed}) -> ()",
        ]
    return lines


def _input(name: str, data: Dense, declared: Type) -> list[str]:
    element, static = data.type.element, print_type(data.type)
    if not isinstance(declared, Tensor):
        return [f"{name} = arith.constant {print_attribute(Scalar(data.values[0], element))}"]
    lines = [f"{name}_data = arith.constant {print_attribute(replace(data, resource=False))}"]
    if describe(element).kind == "unsigned":
        # arith has no unsigned constants. The casts cancel out in the LLVM dialect.
        signless, lines = element[1:], []
        for index, value in enumerate(data.values):
            lines += [
                f"{name}_s{index} = arith.constant {wrap(int(value), signless)} : {signless}",
                f"{name}_u{index} = {_reinterpret(f'{name}_s{index}', signless, element)}",
            ]
        count = math.prod(size or 1 for size in data.type.shape or ())
        parts = ", ".join(f"{name}_u{index % len(data.values)}" for index in range(count))
        lines.append(f"{name}_data = tensor.from_elements {parts} : {static}")
    return [*lines, f"{name} = tensor.cast {name}_data : {static} to {print_type(declared)}"]


def _reinterpret(value: str, source: str, target: str) -> str:
    return f"builtin.unrealized_conversion_cast {value} : {source} to {target}"


def printers(runs: Sequence[Run]) -> str:
    """What the callers of these runs need for printing."""
    types = dict.fromkeys(_any_sizes(result.type) for run in runs for result in run.expected)
    return "".join(map(_printer, types)) + _DECLARATIONS


def _any_sizes(tensor: Tensor) -> Tensor:
    return Tensor((None,) * len(tensor.shape or ()), tensor.element)


def _printer_name(tensor: Tensor) -> str:
    return f"print_{len(tensor.shape or ())}d_{tensor.element}"


def _printer(tensor: Tensor) -> str:
    axes, spelled = range(len(tensor.shape or ())), print_type(tensor)
    comma, newline = "func.call @printComma() : () -> ()", "call @printNewline() : () -> ()"
    lines = [f"%c{n} = arith.constant {n} : index" for n in range(max(2, len(axes)))]
    for axis in axes:
        lines += [
            f"%size{axis} = tensor.dim %t, %c{axis} : {spelled}",
            f"%wide{axis} = arith.index_cast %size{axis} : index to i64",
            f"call @printI64(%wide{axis}) : (i64) -> ()",
            comma,
        ]
    indices = ", ".join(f"%i{axis}" for axis in axes)
    loop = [f"%x = tensor.extract %t[{indices}] : {spelled}", *_print(tensor.element), comma]
    for axis in reversed(axes):
        header = f"scf.for %i{axis} = %c0 to %size{axis} step %c1 {{"
        loop = [header, *(f"  {line}" for line in loop), "}"]
    return define(_printer_name(tensor), f"%t: {spelled}", [*lines, newline, *loop, newline])


def _print(element: str) -> list[str]:
    kind, value, lines = describe(element).kind, "%x", []
    if kind == "unsigned":
        lines.append(f"%signless = {_reinterpret(value, element, element[1:])}")
        value, element = "%signless", element[1:]
    wide = "f64" if kind == "float" else "i64"
    if element != wide:
        widen = {"float": "extf", "index": "index_cast", "int": "extsi"}.get(kind, "extui")
        lines.append(f"%wide = arith.{widen} {value} : {element} to {wide}")
        value = "%wide"
    return [*lines, f"func.call @print{wide.upper()}({value}) : ({wide}) -> ()"]


def define(name: str, parameters: str, lines: Sequence[str]) -> str:
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @{name}({parameters}) {{\n{body}  return\n}}\n"


def read_results(lines: Sequence[str], expected: Sequence[Result]) -> tuple[Result, ...]:
    """Raises ValueError if the lines are not what the printers print."""
    results = []
    for sizes, elements, like in zip(lines[::2], lines[1::2], expected, strict=True):
        element = like.type.element
        tensor = Tensor(tuple(int(size) for size in sizes.split(",")[:-1]), element)
        words = elements.split(",")[:-1]
        if is_float(element):
            exact = Result.of(Dense(tensor._replace(element="f64"), tuple(map(float, words))))
            error = np.nan_to_num(abs(exact.values) * _PRINT_ERROR, nan=0.0, posinf=0.0)
            result = exact._replace(type=tensor, error=error)
        else:
            result = Result.of(Dense(tensor, tuple(wrap(int(word), element) for word in words)))
        results.append(result._replace(scalar=like.scalar))
    return tuple(results)


def check_lines(expected: Sequence[Result], printed: str) -> str:
    """FileCheck lines that fail on what was printed, and pass once the results are right."""
    if any(result.error is not None and result.error.any() for result in expected):
        wrong = [line.strip() for line in printed.splitlines()[1::2]]
        if len(wrong) == len(expected) == 1:
            return f"// CHECK-NOT: {{{{^}}}}{wrong[0]}\n"
    return "".join(f"// CHECK: {{{{^}}}}{_pattern(result)}\n" for result in expected)


def _pattern(result: Result) -> str:
    values = result.values.ravel().tolist()
    errors = [0] * len(values) if result.error is None else result.error.ravel().tolist()
    words = []
    for value, error in zip(values, errors, strict=True):
        if error:
            words.append("{{[^,]*}}")
        elif is_float(result.type.element):
            free_sign = value == 0 or math.isnan(value)
            words.append(f"{{{{-?}}}}{abs(value):g}" if free_sign else f"{value:g}")
        else:
            words.append(str(wrap(int(value), "i64")))
    return " ".join(f"{word}," for word in words)
