"""A change to the dialect, and the kinds of change that recur."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ir.attributes import Array, Attribute
from ir.program import Op
from ir.releases.rewriting import Constants, Rewrite, Unspellable, edit, require


def unchanged(op: Op, constants: Constants) -> Op:
    return op


def never(op: Op) -> bool:
    return False


@dataclass(frozen=True, slots=True)
class Change:
    name: str
    release: int  # the first that has it
    probe: str  # a program in the form that it brought
    is_old: Callable[[Op], bool] = never
    lift: Rewrite = unchanged  # is given only an operation that `is_old`
    lower: Rewrite = unchanged
    # An older compiler accepts the probe too, as it ignores attributes that it does not know.
    # The change then shows only in that the probe before it is refused.
    ignorable: bool = False
    # Operations that a compiler with the change no longer has.
    removes: tuple[str, ...] = ()
    old_names: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class History:
    """The forms that some operations went through. Each change builds on the one before."""

    ops: tuple[str, ...]  # under every name that they have had
    first_probe: str
    changes: tuple[Change, ...]
    optional: bool = False  # their dialect may be left out of a tool


def tosa(*names: str) -> tuple[str, ...]:
    return tuple(f"tosa.{name}" for name in names)


def probe(name: str, operands: str, result: str, attributes: str = "") -> str:
    """A function of one operation. Types are short: "2xf32" is a tensor, "[1,2]" a shape."""
    arguments, lines, types = [], [], []
    for index, text in enumerate(operands.split()):
        if text.startswith("["):
            rank = text.count(",") + 1
            types.append(f"!tosa.shape<{rank}>")
            # Under both of its keys, so that the probe turns on one change alone.
            dense = f"dense<{text}> : tensor<{rank}xindex>"
            keys = f"{{value = {dense}, values = {dense}}}"
            lines.append(f'%v{index} = "tosa.const_shape"() {keys} : () -> {types[-1]}')
        else:
            types.append(f"tensor<{text}>")
            arguments.append(f"%v{index}: {types[-1]}")
    names = ", ".join(f"%v{index}" for index in range(len(types)))
    results = ", ".join(text if text[0] == "!" else f"tensor<{text}>" for text in result.split())
    operation = name if "." in name else f"tosa.{name}"
    lines.append(f'"{operation}"({names}) {{{attributes}}} : ({", ".join(types)}) -> ({results})')
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @probe({', '.join(arguments)}) {{\n{body}  return\n}}\n"


EMPTY_PROBE = "func.func @probe() {\n  return\n}\n"


def added_ops(name: str, release: int, probe: str) -> Change:
    def lower(op: Op, constants: Constants) -> Op:
        raise Unspellable(f"{op.name}: came with release {release}")

    return Change(name, release, probe, lower=lower)


def new_ops(name: str, release: int, ops: tuple[str, ...], probe: str) -> History:
    return History(tosa(*ops), EMPTY_PROBE, (added_ops(name, release, probe),))


def renamed_ops(name: str, release: int, probe: str, old_names: Mapping[str, str]) -> Change:
    new_names = {old: new for new, old in old_names.items()}
    return Change(
        name,
        release,
        probe,
        is_old=lambda op: op.name in new_names,
        lift=lambda op, _: replace(op, name=new_names[op.name]),
        lower=lambda op, _: replace(op, name=old_names.get(op.name, op.name)),
        old_names=old_names,
    )


def renamed_attributes(name: str, release: int, probe: str, old_keys: Mapping[str, str]) -> Change:
    new_keys = {old: new for new, old in old_keys.items()}

    def rename(op: Op, keys: Mapping[str, str]) -> Op:
        attributes = {keys.get(key, key): value for key, value in op.attributes.items()}
        require(len(attributes) == len(op.attributes), op, "it has both names of an attribute")
        return Op(op.name, op.operands, op.results, attributes, op.regions, op.line)

    def is_old(op: Op) -> bool:
        keys = op.attributes.keys()
        return keys.isdisjoint(old_keys) and not keys.isdisjoint(new_keys)

    return Change(
        name,
        release,
        probe,
        is_old,
        lift=lambda op, _: rename(op, new_keys),
        lower=lambda op, _: rename(op, old_keys),
    )


def has_operands(op: Op, count: int) -> None:
    require(len(op.operands) == count, op, f"it does not have {count} operands")


def list_of(op: Op, key: str, element: str) -> tuple[int, ...]:
    array = op.attributes.get(key)
    if not isinstance(array, Array) or array.element != element:
        raise Unspellable(f"{op.name}: {key} is not an array of {element}")
    return array.values


def shape_operands(name: str, release: int, probe: str, *keys: str) -> Change:
    """Lists that were attributes follow the input as shapes."""

    def lift(op: Op, constants: Constants) -> Op:
        shapes = [constants.add_shape(op, list_of(op, key, "i64")) for key in keys]
        return edit(op, (*op.operands, *shapes), drop=keys)

    def lower(op: Op, constants: Constants) -> Op:
        has_operands(op, 1 + len(keys))
        lists: dict[str, Attribute] = {
            key: Array(constants.shape(op, value, key))
            for key, value in zip(keys, op.operands[1:], strict=True)
        }
        return edit(op, op.operands[:1], lists)

    def is_old(op: Op) -> bool:
        return len(op.operands) == 1 and keys[0] in op.attributes

    return Change(name, release, probe, is_old, lift, lower)
