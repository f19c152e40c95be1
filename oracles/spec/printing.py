"""What a program prints through the runner's library or `vector.print` is a result of it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ir.attributes import Raw, Scalar
from ir.edit import fresh_names, prune
from ir.program import Block, Op, Program, Value, walk
from ir.types import Tensor
from ir.verbatim import SYNTAX

_PRINTER = re.compile(
    r"(_mlir_ciface_)?print(_?[Mm]emref_?(\dd_?)?([IiFf]\d+|BF16|Ind)|[IUF](32|64))"
)
_PUNCTUATION = re.compile(r"print(Comma|Newline|Open|Close)")
# These hand a tensor to a printer, and keep its values.
_VIEWS = ("bufferization.to_memref", "bufferization.to_buffer", "memref.cast", "tensor.cast")
_VECTOR_READ = "vector.transfer_read"


def is_print(op: Op) -> bool:
    if op.name != "func.call":
        return op.name == "vector.print"
    return bool((_PRINTER if op.operands else _PUNCTUATION).fullmatch(_callee(op)))


def printed_element(op: Op) -> str | None:
    """The element type that a call to the runner's library takes its operand to have."""
    match = _PRINTER.fullmatch(_callee(op)) if op.operands else None
    return (
        (match[4] or match[2]).lower().replace("u", "i").replace("ind", "index") if match else None
    )


def prints(program: Program) -> bool:
    return any(map(is_print, walk(program.ops)))


def returning_prints(program: Program) -> Program:
    """The program with each function returning what it prints, in order, before its own results.

    A print in a region, or of a value that is no tensor or scalar, stays as it is.
    """
    ops = program.ops
    if not prints(program):
        return program
    if len(ops) == 1 and ops[0].name == "builtin.module" and ops[0].regions:
        inner = returning_prints(Program(ops[0].regions[0].ops))
        return Program((replace(ops[0], regions=(Block((), inner.ops),)),))
    converter = _Converter({_name(op): op for op in ops if _has_body(op)})
    converted = tuple(converter.function(_name(op)) if _has_body(op) else op for op in ops)
    called = {_callee(op) for op in walk(converted)}
    return Program(tuple(op for op in converted if not _is_printer(op) or _name(op) in called))


def _name(function: Op) -> str:
    return str(function.attributes.get("sym_name"))


def _callee(op: Op) -> str:
    callee = op.attributes.get("callee") if op.name == "func.call" else None
    return callee.text.removeprefix("@").strip('"') if isinstance(callee, Raw) else ""


def _has_body(op: Op) -> bool:
    return op.name == "func.func" and bool(op.regions and op.regions[0].ops)


def _is_printer(op: Op) -> bool:
    name = _name(op)
    return not _has_body(op) and bool(_PRINTER.fullmatch(name) or _PUNCTUATION.fullmatch(name))


class _Converter:
    def __init__(self, functions: Mapping[str, Op]) -> None:
        self._functions = functions
        self._converted: dict[str, Op] = {}

    def function(self, name: str) -> Op:
        if name not in self._converted:
            self._converted[name] = self._functions[name]  # what a recursive call sees
            self._converted[name] = self._convert(self._functions[name])
        return self._converted[name]

    def _convert(self, function: Op) -> Op:
        body = function.regions[0]
        *ops, end = body.ops
        producers = {result.name: op for op in ops for result in op.results}
        names = fresh_names(function)
        kept: list[Op] = []
        printed: list[Value] = []
        for op in ops:
            if _callee(op) in self._functions:
                passed_on = self._printed_by(_callee(op), names)
                kept.append(replace(op, results=(*passed_on, *op.results)))
                printed += passed_on
            elif is_print(op) and not op.operands:
                continue
            elif is_print(op) and (source := _source(op.operands[0], producers)):
                printed.append(source)
            else:
                kept.append(op)
        if not printed and len(kept) == len(ops):
            return function
        block = Block(body.arguments, (*kept, replace(end, operands=(*printed, *end.operands))))
        attributes = {
            key: value for key, value in function.attributes.items() if key != "res_attrs"
        }
        pruned = prune(
            replace(function, attributes=attributes, regions=(block,)),
            lambda op: op.name in (*_VIEWS, _VECTOR_READ, "arith.constant"),
        )
        block = Block(body.arguments, pruned.regions[0].ops)
        return replace(function, attributes=attributes, regions=(block,))

    def _printed_by(self, callee: str, names: Iterator[str]) -> list[Value]:
        own, returned = (
            function.regions[0].ops[-1].operands
            for function in (self._functions[callee], self.function(callee))
        )
        return [Value(next(names), value.type) for value in returned[: len(returned) - len(own)]]


def _source(value: Value, producers: Mapping[str, Op]) -> Value | None:
    """The tensor or scalar whose values a printer is given."""
    while (op := producers.get(value.name)) and (op.name in _VIEWS or _reads_all(op, producers)):
        value = op.operands[0]
    is_scalar = isinstance(value.type, str) and "<" not in value.type
    return value if is_scalar or isinstance(value.type, Tensor) else None


def _reads_all(op: Op, producers: Mapping[str, Op]) -> bool:
    """Whether it reads a whole tensor into a vector, in order."""
    type = op.operands[0].type if op.name == _VECTOR_READ and op.operands else None
    if not isinstance(type, Tensor) or not type.is_static:
        return False
    for index in op.operands[1 : 1 + len(type.shape or ())]:
        maker = producers.get(index.name)
        if maker is None or maker.attributes.get("value") != Scalar(0, "index"):
            return False
    vector = "vector<" + "".join(f"{size}x" for size in type.shape or ()) + f"{type.element}>"
    written = op.attributes.get(SYNTAX)
    if isinstance(written, Raw):
        return written.text.endswith(vector) and "permutation_map" not in written.text
    order = op.attributes.get("permutation_map")
    axes = re.findall(r"\(([^()]*)\)", order.text) if isinstance(order, Raw) else []
    return op.results[0].type == vector and len(set(axes)) <= 1
