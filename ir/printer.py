"""Prints programs in the generic form, which every release reads."""

from itertools import chain, repeat

from ir.attributes import TypeAttr
from ir.literals import (
    Blobs,
    print_attribute,
    print_dictionary,
    print_function_type,
    print_name,
    print_result_types,
    print_type,
)
from ir.program import Block, Op, Program, Value
from ir.verbatim import HOLE, SUCCESSORS, SYNTAX, is_label

__all__ = [
    "implied_type",
    "print_attribute",
    "print_module",
    "print_program",
    "print_trailer",
    "print_type",
]

_BLOB_ALIGNMENT = (8).to_bytes(4, "little")
_GENERIC_ONLY = frozenset({"function_type", "arg_attrs", "res_attrs"})


def print_program(program: Program) -> str:
    """The body of a module, then its resources."""
    lines: list[str] = []
    blobs: Blobs = {}
    _print_ops(program.ops, "", lines, blobs)
    return "".join(lines) + _trailer(blobs)


def print_module(program: Program) -> str:
    """A whole module. Any number of these can follow each other in one file."""
    lines = ["module {\n"]
    blobs: Blobs = {}
    _print_ops(program.ops, "  ", lines, blobs)
    return "".join(lines) + "}\n" + _trailer(blobs)


def implied_type(body: Block) -> TypeAttr:
    """The type that a function's arguments and closing return give it."""
    returned = body.ops[-1].operands if _returns(body) else ()
    return TypeAttr(
        print_function_type([v.type for v in body.arguments], [v.type for v in returned])
    )


def _returns(body: Block) -> bool:
    return bool(body.ops) and body.ops[-1].name == "func.return"


def print_trailer(entries: list[str]) -> str:
    """The section that holds resources, given the line of each."""
    if not entries:
        return ""
    lines = ",\n".join(entries)
    return f"{{-#\n  dialect_resources: {{\n    builtin: {{\n{lines}\n    }}\n  }}\n#-}}\n"


def _trailer(blobs: Blobs) -> str:
    return print_trailer(
        [f'      {name}: "0x{(_BLOB_ALIGNMENT + data).hex()}"' for name, data in blobs.items()]
    )


def _names_and_types(values: tuple[Value, ...]) -> tuple[str, str]:
    # Unrolled for the common counts: this runs twice for every operation of every case.
    if len(values) == 1:
        name, type = values[0]
        return name, print_type(type)
    if not values:
        return "", ""
    if len(values) == 2:
        (name, type), (second_name, second_type) = values
        return f"{name}, {second_name}", f"{print_type(type)}, {print_type(second_type)}"
    return ", ".join([v[0] for v in values]), ", ".join([print_type(v[1]) for v in values])


def _arguments(values: tuple[Value, ...]) -> str:
    return ", ".join([f"{name}: {print_type(type)}" for name, type in values])


def _print_ops(ops: tuple[Op, ...], indent: str, lines: list[str], blobs: Blobs) -> None:
    for op in ops:
        attributes = op.attributes
        if op.regions or not op.results or is_label(op) or SYNTAX in attributes:
            _print_any(op, indent, lines, blobs)
            continue
        results, result_types = _names_and_types(op.results)
        if len(op.results) > 1 or result_types[0] == "(" or SUCCESSORS in attributes:
            _print_any(op, indent, lines, blobs)
            continue
        operands, types = _names_and_types(op.operands)
        dictionary = f" {print_dictionary(attributes.items(), blobs)}" if attributes else ""
        lines.append(
            f'{indent}{results} = "{op.name}"({operands}){dictionary}'
            f" : ({types}) -> {result_types}\n"
        )


def _print_any(op: Op, indent: str, lines: list[str], blobs: Blobs) -> None:
    if op.name == "func.func" and _has_custom_form(op):
        _print_function(op, indent, lines, blobs)
        return
    results = ", ".join([value.name for value in op.results])
    start = f"{indent}{results} = " if results else indent
    if is_label(op):
        lines.append(_label(op.name, op.results, indent[2:]))
    elif SYNTAX in op.attributes:
        pieces = print_attribute(op.attributes[SYNTAX]).split(HOLE)
        names = chain([value.name for value in op.operands], repeat(""))
        text = "".join(piece + next(names) for piece in pieces[:-1]) + pieces[-1]
        lines.append(f"{start}{text}\n")
    else:
        lines.append(start)
        _print_generic(op, indent, lines, blobs)


def _label(name: str, arguments: tuple[Value, ...], indent: str) -> str:
    return f"{indent}{name}({_arguments(arguments)}):\n" if arguments else f"{indent}{name}:\n"


def _print_generic(op: Op, indent: str, lines: list[str], blobs: Blobs) -> None:
    attributes = dict(op.attributes)
    if op.name == "func.func" and op.regions:
        attributes.setdefault("function_type", implied_type(op.regions[0]))
    operands, types = _names_and_types(op.operands)
    lines.append(f'"{op.name}"({operands})')
    if SUCCESSORS in attributes:
        lines.append(print_attribute(attributes.pop(SUCCESSORS)))
    for index, region in enumerate(op.regions):
        lines.append(", {\n" if index else " ({\n")
        if region.arguments:
            lines.append(_label(_entry_label(region), region.arguments, indent))
        _print_ops(region.ops, indent + "  ", lines, blobs)
        lines.append(indent + "}")
    if op.regions:
        lines.append(")")
    if attributes:
        lines.append(f" {print_dictionary(attributes.items(), blobs)}")
    lines.append(f" : ({types}) -> {print_result_types([v.type for v in op.results])}\n")


def _entry_label(region: Block) -> str:
    taken = {op.name for op in region.ops if is_label(op)}
    return next(name for n in range(len(taken) + 1) if (name := f"^bb{n}") not in taken)


def _has_custom_form(op: Op) -> bool:
    return (
        len(op.regions) == 1
        and not (op.operands or op.results)
        and _returns(op.regions[0])
        and not op.regions[0].ops[-1].attributes
        and isinstance(op.attributes.get("sym_name"), str)
        and _GENERIC_ONLY.isdisjoint(op.attributes)
    )


def _print_function(op: Op, indent: str, lines: list[str], blobs: Blobs) -> None:
    body = op.regions[0]
    returned = body.ops[-1].operands
    names, types = _names_and_types(returned)
    head = f"@{print_name(op.attributes['sym_name'])}({_arguments(body.arguments)})"
    if returned:
        head += f" -> {types}" if len(returned) == 1 and types[0] != "(" else f" -> ({types})"
    if len(op.attributes) > 1:
        others = {key: value for key, value in op.attributes.items() if key != "sym_name"}
        if others.get("sym_visibility") in ("public", "private", "nested"):
            head = f"{others.pop('sym_visibility')} {head}"
        if others:
            head += f" attributes {print_dictionary(others.items(), blobs)}"
    lines.append(f"{indent}func.func {head} {{\n")
    _print_ops(body.ops[:-1], indent + "  ", lines, blobs)
    ending = f"return {names} : {types}" if returned else "return"
    lines.append(f"{indent}  {ending}\n{indent}}}\n")
