"""Which function reads the custom syntax of each operation."""

from collections.abc import Callable

from ir.syntax import custom_core as core
from ir.syntax import custom_scf as scf
from ir.syntax import custom_tosa as tosa
from ir.syntax.opaque import read_opaque
from ir.syntax.reader import Parts, Reader

_ARITHMETIC = (
    *("addi", "subi", "muli", "divsi", "divui", "remsi", "remui"),
    *("ceildivsi", "ceildivui", "floordivsi", "andi", "ori", "xori", "shli", "shrsi", "shrui"),
    *("maxsi", "maxui", "minsi", "minui", "addf", "subf", "mulf", "divf", "remf", "negf"),
    *("maxf", "minf", "maximumf", "minimumf", "maxnumf", "minnumf"),
)
_CASTS = (
    *("extsi", "extui", "trunci", "extf", "truncf", "index_cast", "index_castui"),
    *("sitofp", "uitofp", "fptosi", "fptoui", "bitcast"),
)

_READERS: dict[str, Callable[[Reader, str], Parts]] = {
    "module": core.read_module,
    "builtin.module": core.read_module,
    "func.func": core.read_function,
    "return": core.read_terminator,
    "func.return": core.read_terminator,
    "call": core.read_call,
    "func.call": core.read_call,
    "arith.constant": core.read_constant,
    **{f"arith.{name}": core.read_arithmetic for name in _ARITHMETIC},
    **{f"arith.{name}": core.read_cast for name in _CASTS},
    "arith.select": scf.read_select,
    "scf.for": scf.read_for,
    "scf.if": scf.read_if,
    "scf.yield": core.read_terminator,
    "tensor.cast": core.read_cast,
    "tensor.collapse_shape": core.read_reassociation,
    "tensor.dim": core.read_dim,
    "tensor.empty": core.read_empty,
    "tensor.expand_shape": core.read_reassociation,
    "tensor.extract": core.read_extract,
    "tensor.from_elements": core.read_from_elements,
    "tensor.reshape": core.read_reshape,
    "tosa.cond_if": tosa.read_cond_if,
    "tosa.variable": tosa.read_variable,
    "tosa.variable.read": tosa.read_variable_access,
    "tosa.variable.write": tosa.read_variable_access,
    "tosa.variable_read": tosa.read_variable_access,
    "tosa.variable_write": tosa.read_variable_access,
    "tosa.while_loop": tosa.read_while_loop,
    "tosa.yield": core.read_terminator,
}


def read_custom(reader: Reader, name: str) -> Parts:
    """Reads from the operation's name on."""
    read = _READERS.get(name, tosa.read_plain if name.startswith("tosa.") else None)
    if read is None:
        return read_opaque(reader, name)
    reader.scanner.expect(name)
    return read(reader, name)
