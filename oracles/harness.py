"""The MLIR around a function that calls it with fixed inputs and prints what it returns.

Each result takes two lines: its sizes, then its elements, each followed by a comma. The runner's
library prints six digits of a float, so floats are compared by their bits.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from ir.attributes import Dense, Scalar
from ir.bits import float_to_bits, wrap
from ir.edit import values_in
from ir.elements import describe
from ir.literals import print_name
from ir.printer import print_attribute, print_type
from ir.program import Op, Program
from ir.types import Tensor, Type
from oracles.inputs import Run
from oracles.samples import is_float
from oracles.spec.interpreter import Result, first_difference
from oracles.spec.lazy import NDArray, np
from oracles.spec.values import bounds_of, tensor, wrapped

HEADING = "// The rest calls the program and prints each result's sizes and elements.\n"

_DECLARATIONS = """\
func.func private @printI64(i64)
func.func private @printF64(f64)
func.func private @printComma()
func.func private @printNewline()
"""
_PRINT_ERROR = 1e-5
_END = "{{ *$}}"
_RUNNABLE = re.compile(r"u?i\d+|index|b?f16|f32|f64")
_MAX_UNSIGNED = 4096  # Such an input takes two lines an element.


def has_runnable_types(program: Program) -> bool:
    types = {value.type for value in values_in(program.ops)}
    elements = (type.element if isinstance(type, Tensor) else type for type in types)
    return all(_RUNNABLE.fullmatch(element) for element in elements if isinstance(element, str))


def can_call(run: Run) -> bool:
    return all(
        math.prod(n or 1 for n in data.type.shape or ()) <= _MAX_UNSIGNED
        for data in run.inputs.values()
        if describe(data.type.element).kind == "unsigned"
    )


def around(program: str, function: Op, runs: Sequence[Run], in_bits: bool) -> tuple[str, str]:
    """The program's text, and the harness to follow it. The harness takes the name @main."""
    callee = runs[0].function
    if callee == "main":
        callee = "program"
        program = re.sub(r'(?<=@)main\b(?![.$-])|(?<=sym_name = ")main(?=")', callee, program)
    tags = [""] if len(runs) == 1 else [f"r{number}_" for number in range(len(runs))]
    calls = [_call(tag, callee, function, run) for tag, run in zip(tags, runs, strict=True)]
    main = _define("main", "", [line for lines in calls for line in lines])
    return program, main + _printers(runs, in_bits)


def _call(tag: str, callee: str, function: Op, run: Run) -> list[str]:
    body = function.regions[0]
    inputs = [f"%{tag}in{index}" for index in range(len(body.arguments))]
    lines = []
    for name, argument, data in zip(inputs, body.arguments, run.inputs.values(), strict=True):
        lines += _input(name, data, argument.type)
    takes = ", ".join(print_type(value.type) for value in body.arguments)
    gives = [print_type(value.type) for value in body.ops[-1].operands]
    outputs = [f"%{tag}out{index}" for index in range(len(gives))]
    call = f"call @{print_name(callee)}({', '.join(inputs)}) : ({takes}) -> ({', '.join(gives)})"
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


def _printers(runs: Sequence[Run], in_bits: bool) -> str:
    types = dict.fromkeys(_any_sizes(result.type) for run in runs for result in run.expected)
    return "".join(_printer(type, in_bits) for type in types) + _DECLARATIONS


def _any_sizes(type: Tensor) -> Tensor:
    return Tensor((None,) * len(type.shape or ()), type.element)


def _printer_name(type: Tensor) -> str:
    return f"print_{len(type.shape or ())}d_{type.element}"


def _printer(type: Tensor, in_bits: bool) -> str:
    axes, spelled = range(len(type.shape or ())), print_type(type)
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
    extract = f"%x = tensor.extract %t[{indices}] : {spelled}"
    loop = [extract, *_print(type.element, in_bits), comma]
    for axis in reversed(axes):
        header = f"scf.for %i{axis} = %c0 to %size{axis} step %c1 {{"
        loop = [header, *(f"  {line}" for line in loop), "}"]
    return _define(_printer_name(type), f"%t: {spelled}", [*lines, newline, *loop, newline])


def _print(element: str, in_bits: bool) -> list[str]:
    kind, value, lines = describe(element).kind, "%x", []
    if kind == "unsigned":
        lines.append(f"%signless = {_reinterpret(value, element, element[1:])}")
        value, element = "%signless", element[1:]
    elif kind == "float" and in_bits:
        integer = f"i{describe(element).bits}"
        lines.append(f"%bits = arith.bitcast {value} : {element} to {integer}")
        kind, value, element = "unsigned", "%bits", integer
    wide = "f64" if kind == "float" else "i64"
    if element != wide:
        widen = {"float": "extf", "index": "index_cast", "int": "extsi"}.get(kind, "extui")
        lines.append(f"%wide = arith.{widen} {value} : {element} to {wide}")
        value = "%wide"
    return [*lines, f"func.call @print{wide.upper()}({value}) : ({wide}) -> ()"]


def _define(name: str, parameters: str, lines: Sequence[str]) -> str:
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @{name}({parameters}) {{\n{body}  return\n}}\n"


def read_results(lines: Sequence[str], expected: Sequence[Result]) -> tuple[Result, ...]:
    """Reads what was printed with floats in bits. Raises ValueError if it is anything else."""
    results = []
    for sizes, elements, like in zip(lines[::2], lines[1::2], expected, strict=True):
        shape = [int(size) for size in sizes.split(",")[:-1]]
        bits = np.fromstring(elements.rstrip(", "), np.int64, sep=",").reshape(shape)
        results.append(_from_bits(bits, like.type.element)._replace(scalar=like.scalar))
    return tuple(results)


def _from_bits(bits: NDArray, element: str) -> Result:
    if not is_float(element):
        return wrapped(element, bits)
    if element == "bf16":
        bits = bits << 16
    size = 4 if element == "bf16" else describe(element).bits // 8
    with np.errstate(invalid="ignore"):  # A signalling NaN.
        return tensor(element, bits.astype(f"u{size}").view(f"f{size}"))


def blurred(result: Result) -> Result:
    """With the error of printing six digits."""
    error = np.nan_to_num(abs(result.values) * _PRINT_ERROR, nan=0.0, posinf=0.0)
    return result._replace(error=error) if result.is_float else result


def shows_in_decimal(expected: Sequence[Result], actual: Sequence[Result]) -> bool:
    """Whether the difference is still there once floats are printed to six digits."""
    return first_difference(expected, list(map(blurred, actual))) is not None


def check_lines(expected: Sequence[Result], actual: Sequence[Result], in_bits: bool) -> str:
    """FileCheck lines that fail on the actual results, and pass once they are right."""
    lines = []
    for ours, theirs in zip_longest(expected, actual):
        sizes = " ".join(f"{size}," for size in ours.values.shape)
        words = patterns(ours, in_bits)
        is_loose = None in words and theirs and theirs.values.shape == ours.values.shape
        if is_loose and first_difference([ours], [theirs]):
            wrong = patterns(theirs, in_bits)
            if all(word in (None, other) for word, other in zip(words, wrong, strict=True)):
                # No pattern says "within this error", so it can only rule the wrong values out.
                return f"// CHECK-NOT: {_line(wrong)}\n"
        lines += [f"{{{{^}}}}{sizes}{_END}"] * bool(sizes) + [_line(words)]
    return "".join(f"// CHECK: {line}\n" for line in lines)


def _line(words: Sequence[str | None]) -> str:
    return "{{^}}" + " ".join(f"{word or '{{[^,]*}}'}," for word in words) + _END


def patterns(result: Result, in_bits: bool) -> list[str | None]:
    """A pattern for each element, or None where several values are right."""
    element, words = result.type.element, list[str | None]()
    low, high, _ = bounds_of(result)
    both_signs = np.asarray(np.signbit(low) != np.signbit(high))
    for value, error, free in zip(
        result.values.flat, result.slack.flat, both_signs.flat, strict=True
    ):
        has_free_sign = result.is_float and ((value == 0 and free) or math.isnan(value))
        if error or (in_bits and math.isnan(value)):
            words.append(None)
        elif not result.is_float:
            words.append(str(wrap(int(value), "i64")))
        elif not in_bits:
            words.append(f"{{{{-?}}}}{abs(value):g}" if has_free_sign else f"{value:g}")
        else:
            bits = [wrap(float_to_bits(x, element), "i64") for x in (value, -value)]
            words.append(f"{{{{({bits[0]}|{bits[1]})}}}}" if has_free_sign else str(bits[0]))
    return words
