"""How a program holds the parts of MLIR that the model has no field for.

They sit in names and attributes, so code that walks, deletes or rewires operations keeps them.
"""

from ir.program import Op

# An operation in another dialect's custom syntax has its text in this attribute, as a Raw in
# which each HOLE stands for the next operand.
SYNTAX = "<syntax>"
HOLE = "\0"

# The blocks that a branch in generic form names, as a Raw such as "[^bb1, ^bb2]".
SUCCESSORS = "<successors>"

# The type of an opaque operation's result, when no use states it.
UNKNOWN_TYPE = "<unknown>"


def is_label(op: Op) -> bool:
    """Each block after a region's first opens with an op such as "^bb1", defining its arguments."""
    return op.name.startswith("^")
