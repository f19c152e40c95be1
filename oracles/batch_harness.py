"""Links programs that are already in the LLVM dialect into one module that runs them all.

Generating machine code is most of the cost of a run. So the inputs are data, all programs share
one printer, and LLVM is told not to optimize. A failure is confirmed with harness.py instead.
"""

import re
import struct
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from math import prod
from typing import NamedTuple

from ir.attributes import Dense
from ir.elements import describe
from ir.program import Op
from ir.types import Tensor, Type
from oracles.inputs import Run
from oracles.spec.interpreter import Result
from oracles.spec.lazy import np

RUNNER_FLAGS = ("-optimize-regalloc=false", "-regalloc=fast", "-disable-lsr")


_UNOPTIMIZED = 'passthrough = ["noinline", "optnone", "nounwind"]'
_FUNCTION = re.compile(r"^ *llvm\.func (\w+ )*@([\w.$-]+)(\(.*)\n", re.M)
_GLOBAL = re.compile(r"^ *llvm\.mlir\.global [\w ]*@([\w.$-]+)", re.M)
_SYMBOL = re.compile(r"@([\w.$-]+)")
_PRINTED = re.compile(r"\( (\d+)\n([^()]*)(\))?")
_POINTER = "!llvm.ptr"
_MARGIN = b"\x5b" * 128  # around each input
_SLOT_WORDS = 72  # for the descriptor of any rank that a level allows


class Unit(NamedTuple):
    """A program and the calls to make."""

    module: str  # in the LLVM dialect; units may share one
    callee: str
    function: Op  # as it was in TOSA
    runs: Sequence[Run]
    resources: str = ""


def can_link(unit: Unit) -> bool:
    """Whether the function has the default calling convention."""
    arguments, results = _types(unit.function)
    if any(isinstance(type, Tensor) and type.shape is None for type in arguments + results):
        return False
    name = re.escape(unit.callee)
    head = re.search(
        rf"llvm\.func @{name}\((.*?)\) -> (.*?) (attributes .*)?\{{$", unit.module, re.M
    )
    return head is not None and (re.sub(r"%\w+: ", "", head[1]), head[2]) == _signature(unit)


def link(units: Sequence[Unit]) -> str:
    fixed = _fixed_part()
    declarations = {match[2]: "" for match in _FUNCTION.finditer(fixed)} | {"free": ""}
    numbers = {module: n for n, module in enumerate(dict.fromkeys(u.module for u in units))}
    programs = [_renamed(module, number, declarations) for module, number in numbers.items()]
    count = sum(len(unit.runs) for unit in units)
    data, offsets, blocks = bytearray(8 * (1 + count)), [], []
    for index, unit in enumerate(units):
        records = [[index, *_arguments(unit.function, run, data)] for run in unit.runs]
        for record in records:
            offsets.append(_append(data, struct.pack(f"<{len(record)}q", *record)))
        lines = _call(index, f"{unit.callee}.{numbers[unit.module]}", unit, records)
        blocks.append(f"^program{index}:\n" + "\n".join(lines))
    struct.pack_into(f"<{1 + count}q", data, 0, count, *offsets)
    targets = ", ".join(f"{index}: ^program{index}" for index in range(len(units)))
    body = "\n".join(blocks)
    return f"""{fixed}{"".join(programs)}{"".join(declarations.values())}
llvm.mlir.global internal @batch.data(dense<"0x{data.hex()}"> : tensor<{len(data)}xi8>)
  {{alignment = 64 : i64}} : !llvm.array<{len(data)} x i8>
llvm.func internal @batch.call(%data: !llvm.ptr, %record: !llvm.ptr)
  attributes {{{_UNOPTIMIZED}}} {{
%one = llvm.mlir.constant(1 : i64) : i64
%zero = llvm.mlir.constant(0 : i64) : i64
%slot = llvm.alloca %one x !llvm.array<{_SLOT_WORDS} x i64> : (i64) -> !llvm.ptr
%program = llvm.load %record : !llvm.ptr -> i64
llvm.switch %program : i64, ^program0 [{targets}]
{body}
}}
{"".join(dict.fromkeys(unit.resources for unit in units))}"""


def printed_by_run(stdout: str) -> dict[int, list[str] | None]:
    """The lines of each run that was begun, by its number in the module. None if it died."""
    return {
        int(number): lines.split("\n")[:-1] if ended else None
        for number, lines, ended in _PRINTED.findall(stdout)
    }


@cache
def _fixed_part() -> str:
    text = files("oracles").joinpath("batch_harness.mlir").read_text()
    return text.replace(" {\n", f" attributes {{{_UNOPTIMIZED}}} {{\n")


def _renamed(module: str, index: int, declarations: dict[str, str]) -> str:
    """The module's body, with names of its own. Its declarations move to `declarations`."""
    names = {"malloc": "@batch.malloc", "free": "@batch.free"}
    names |= {name: f"@{name}.{index}" for name in _GLOBAL.findall(module)}

    def change_head(head: re.Match[str]) -> str:
        _, name, rest = head.groups()
        if not rest.endswith("{"):
            declarations.setdefault(name, head[0])
            return ""
        names[name] = f"@{name}.{index}"
        signature = rest[:-1].partition(" attributes {")[0]
        # The runner compiles a wrapper for each function that is not internal.
        return f"llvm.func internal @{name}{signature} attributes {{{_UNOPTIMIZED}}} {{\n"

    module = module.partition("{-#")[0].strip()
    body = _FUNCTION.sub(change_head, module[module.index("\n") + 1 : -1])
    return _SYMBOL.sub(lambda symbol: names.get(symbol[1], symbol[0]), body)


def _types(function: Op) -> tuple[list[Type], list[Type]]:
    body = function.regions[0]
    return [value.type for value in body.arguments], [value.type for value in body.ops[-1].operands]


def _rank(type: Type) -> int:
    return len(type.shape or ()) if isinstance(type, Tensor) else 0


def _lowered(type: Type) -> str:
    if not isinstance(type, Tensor):
        return "i64" if type == "index" else str(type).removeprefix("u")
    arrays = f", array<{_rank(type)} x i64>" * 2 if _rank(type) else ""
    return f"!llvm.struct<(ptr, ptr, i64{arrays})>"


def _parameters(type: Type) -> list[str]:
    """A memref is passed as its two pointers, its offset, its sizes and its strides."""
    if isinstance(type, Tensor):
        return [_POINTER, _POINTER, *["i64"] * (1 + 2 * _rank(type))]
    return [_lowered(type)]


def _signature(unit: Unit) -> tuple[str, str]:
    arguments, results = _types(unit.function)
    takes = ", ".join(parameter for type in arguments for parameter in _parameters(type))
    fields = ", ".join(_lowered(type).removeprefix("!llvm.") for type in results)
    return takes, _lowered(results[0]) if len(results) == 1 else f"!llvm.struct<({fields})>"


def _width(element: str) -> int:
    return next(width for width in (1, 2, 4, 8) if 8 * width >= describe(element).bits)


def _bytes(dense: Dense) -> bytes:
    values, element = Result.of(dense).values, dense.type.element
    if element == "bf16":
        return bytes((values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes())
    kind = "f" if describe(element).kind == "float" else "u"
    with np.errstate(all="ignore"):
        return bytes(values.astype(f"<{kind}{_width(element)}").tobytes())


def _append(data: bytearray, more: bytes) -> int:
    data += bytes(-len(data) % 64)
    data += more
    return len(data) - len(more)


def _arguments(function: Op, run: Run, data: bytearray) -> list[int]:
    """A word for each parameter. Tensors go into `data`, and a pointer is an offset into it."""
    words = []
    for type, dense in zip(_types(function)[0], run.inputs.values(), strict=True):
        if isinstance(type, Tensor):
            start = _append(data, _MARGIN + _bytes(dense) + _MARGIN) + len(_MARGIN)
            sizes = [size or 0 for size in dense.type.shape or ()]
            words += [start, start, 0, *sizes, *(prod(sizes[n + 1 :]) for n in range(len(sizes)))]
        else:
            words += struct.unpack("<q", _bytes(dense).ljust(8, b"\0"))
    return words


def _call(index: int, callee: str, unit: Unit, records: Sequence[Sequence[int]]) -> list[str]:
    """Loads from a run's record only what differs from one run to the next."""
    lines: list[str] = []
    known: dict[tuple[str, tuple[int, ...]], str] = {}

    def value(text: str) -> str:
        lines.append(f"{(name := f'%p{index}.{len(lines)}')} = {text}")
        return name

    def word(type: str, column: tuple[int, ...], position: int = 0) -> str:
        if (type, column) not in known:
            if type == _POINTER:
                offset = word("i64", column, position)
                text = f"llvm.getelementptr %data[{offset}] : (!llvm.ptr, i64) -> !llvm.ptr, i8"
            elif type == "i64" and len(set(column)) == 1:
                text = f"llvm.mlir.constant({column[0]} : i64) : i64"
            else:
                at = value(
                    f"llvm.getelementptr %record[{position}] : (!llvm.ptr) -> !llvm.ptr, i64"
                )
                text = f"llvm.load {at} : !llvm.ptr -> {type}"
            known[type, column] = value(text)
        return known[type, column]

    (takes, gives), (arguments, results) = _signature(unit), _types(unit.function)
    columns = list(zip(*records, strict=True))
    parameters = enumerate((each for type in arguments for each in _parameters(type)), 1)
    passed = ", ".join(word(type, columns[position], position) for position, type in parameters)
    returned = value(f"llvm.call @{callee}({passed}) : ({takes}) -> {gives}")
    for position, type in enumerate(results):
        result = returned
        if len(results) > 1:
            result = value(f"llvm.extractvalue {returned}[{position}] : {gives}")
        lines.append(f"llvm.store {result}, %slot : {_lowered(type)}, !llvm.ptr")
        if not isinstance(type, Tensor):  # The rest of a descriptor of rank 0 that points at it.
            for field, content in (1, "%slot"), (2, "%zero"):
                at = value(f"llvm.getelementptr %slot[{field}] : (!llvm.ptr) -> !llvm.ptr, i64")
                stored = _POINTER if field == 1 else "i64"
                lines.append(f"llvm.store {content}, {at} : {stored}, !llvm.ptr")
        element = type.element if isinstance(type, Tensor) else str(type)
        rank, width = word("i64", (_rank(type),)), word("i64", (_width(element),))
        lines.append(
            f"llvm.call @batch.print(%slot, {rank}, {width}) : (!llvm.ptr, i64, i64) -> ()"
        )
    return [*lines, "llvm.return"]
