"""Faults in the declaration of a variable, which stands outside every function."""

from dataclasses import replace

from generators.choices import Choices
from generators.graph import ELEMENTS
from ir.attributes import Attribute, TypeAttr
from ir.edit import shape_data
from ir.program import Program
from oracles.samples import sample


def misdeclare(program: Program, choices: Choices) -> Program:
    """Drops a declaration, repeats it, or changes one of its attributes."""
    old = choices.pick([op for op in program.ops if op.name == "tosa.variable"])
    sizes = tuple([choices.below(4) for _ in range(choices.below(3))])
    changes: list[dict[str, Attribute]] = [
        {"var_shape": shape_data(sizes)},
        {"type": TypeAttr(choices.pick(ELEMENTS))},
        {"initial_value": sample((2,), "f32", "small", 0)},
    ]
    changed = replace(old, attributes={**old.attributes, **choices.pick(changes)})
    new = choices.pick(((changed,), (changed,), (), (old, old)))
    return Program(tuple(each for op in program.ops for each in (new if op is old else (op,))))
