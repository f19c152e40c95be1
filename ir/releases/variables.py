"""Variables: their name, their type, and the operations that read and write them."""

from ir.attributes import Dense, TypeAttr
from ir.program import Op
from ir.releases.change import (
    EMPTY_PROBE,
    Change,
    History,
    added_ops,
    renamed_attributes,
    renamed_ops,
    tosa,
)
from ir.releases.rewriting import Constants, Unspellable, edit, expand
from ir.types import Tensor
from ir.variables import DYNAMIC, split_type


def _whole_type(op: Op) -> Tensor | None:
    stated = op.attributes.get("type")
    return stated.type if isinstance(stated, TypeAttr) and isinstance(stated.type, Tensor) else None


def _lift_type(op: Op, constants: Constants) -> Op:
    type = _whole_type(op)
    if type is None or type.shape is None:
        raise Unspellable(f"{op.name}: it has no rank")
    return edit(op, add=split_type(type.shape, type.element))


def _lower_type(op: Op, constants: Constants) -> Op:
    match op.attributes.get("var_shape"), op.attributes.get("type"):
        case Dense(Tensor((_,), "index")) as dense, TypeAttr(str(element)):
            sizes = expand(op, dense, "var_shape")
            if all(size >= DYNAMIC for size in sizes):
                shape = tuple(None if size == DYNAMIC else size for size in sizes)
                return edit(op, add={"type": TypeAttr(Tensor(shape, element))}, drop=("var_shape",))
    raise Unspellable(f"{op.name}: its var_shape and type do not make a tensor type")


def _declaration(key: str, type: str) -> str:
    return f'"tosa.variable"() {{{key} = "v", {type}}} : () -> ()\n'


def _read(name: str) -> str:
    """The custom form of the declaration is the same in every release."""
    read = f'"{name}"() {{name = "v"}} : () -> tensor<1xf32>'
    return f"tosa.variable @v : tensor<1xf32>\nfunc.func @probe() {{\n  {read}\n  return\n}}\n"


_SPLIT = "type = f32, var_shape = dense<1> : tensor<1xindex>"
_OLD_NAMES = {f"tosa.variable_{verb}": f"tosa.variable.{verb}" for verb in ("read", "write")}

HISTORIES = (
    History(
        tosa("variable"),
        EMPTY_PROBE,
        (
            added_ops("variable", 18, _declaration("name", "type = tensor<1xf32>")),
            Change(
                "var_shape",
                21,
                _declaration("name", _SPLIT),
                lambda op: "var_shape" not in op.attributes and _whole_type(op) is not None,
                _lift_type,
                _lower_type,
                ignorable=True,
            ),
            renamed_attributes(
                "variable-sym_name", 22, _declaration("sym_name", _SPLIT), {"sym_name": "name"}
            ),
        ),
    ),
    History(
        (*_OLD_NAMES, *_OLD_NAMES.values()),
        EMPTY_PROBE,
        (
            added_ops("variable.read", 18, _read("tosa.variable.read")),
            renamed_ops("variable_read", 21, _read("tosa.variable_read"), _OLD_NAMES),
        ),
    ),
)
