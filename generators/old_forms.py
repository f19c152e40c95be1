"""What older releases can say and TOSA 1.0 cannot: lists of numbers that are ordinary tensors."""

from generators.choices import Choices
from generators.faults import inject
from generators.site import Site
from ir.edit import is_constant, with_function
from ir.program import Program
from ir.spelling import Spelling, Unspellable, lift, spell
from oracles.spec.operators import OPERATORS

_HAVE_OLD_FORMS = frozenset(name for name, each in OPERATORS.items() if each.is_old_form)


def in_old_forms(program: Program, spelling: Spelling, choices: Choices) -> Program:
    """Now and then makes such a list an argument, or puts a fault in the old form, or both."""
    *others, last = program.ops[-1].regions[0].ops[:-1]
    if last.name not in _HAVE_OLD_FORMS or not all(map(is_constant, others)):
        return program
    try:
        spelled = spell(program, spelling)
    except Unspellable:
        return program
    function = spelled.ops[-1]
    op = function.regions[0].ops[-2]
    is_old_form = OPERATORS[last.name].is_old_form
    if not (is_old_form and is_old_form(op) and choices.percent(35)):
        return program
    if choices.percent(75):
        site = Site(function, op, choices)
        position = choices.pick((1, len(op.operands) - 1))
        site.set_argument(position, op.operands[position].type)
        spelled = with_function(spelled, function, site.finish())
    return lift(inject(spelled, choices) if choices.percent(60) else spelled)
