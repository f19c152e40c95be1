"""Whether operators that are each valid also agree with each other."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ir.attributes import Dense
from ir.edit import constant, constants_in
from ir.program import TERMINATORS, Op, Program, Value, walk
from ir.types import Tensor
from oracles.inputs import can_be_filled
from oracles.meaning import functions_of, has_one_meaning, inferred_results
from oracles.samples import sample
from oracles.spec.interpreter import EvaluationError, Malformed, evaluate
from oracles.spec.shapes import compatible, merge
from oracles.spec.target import DEFAULT_TARGET, EXTENSIONS
from oracles.spec.verifier import CONSTANT, NoShape, verify


def holds_together(program: Program) -> bool:
    """False if operators disagree on a size that a dynamic type hides."""
    return all(
        sizes_agree(function) and not _fails_when_run(program, function)
        for function in functions_of(program)
    )


def sizes_agree(function: Op) -> bool:
    """As far as each operator's result can be worked out from its operands' types."""
    constants = constants_in((function,))
    known: dict[str, Value] = {}
    for op in walk(function.regions[0].ops):
        operands = tuple([known.get(value.name, value) for value in op.operands])
        if operands != op.operands:
            refined = replace(op, operands=operands)
            if not _rules_broken(refined, constants) <= _rules_broken(op, constants):
                return False
        with suppress(NoShape):
            results = _passed_through(op, operands) or inferred_results(op, operands, constants)
            for (name, old), (_, new) in zip(op.results, results, strict=False):
                if not isinstance(old, Tensor) or not isinstance(new, Tensor):
                    continue
                if compatible(old.shape, new.shape):
                    known[name] = Value(name, old._replace(shape=merge(old.shape, new.shape)))
    return True


def _passed_through(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
    """A loop's results have the shapes of its inputs, and a branch's those that it yields."""
    if op.name == "tosa.while_loop":
        return operands
    yields = op.regions[0].ops[-1:] if op.name == "tosa.cond_if" and op.regions else ()
    return yields[0].operands if yields else ()


def _fails_when_run(program: Program, function: Op) -> bool:
    """A run follows sizes through regions and placeholders too, where none has to be guessed."""
    inputs = []
    for argument in function.regions[0].arguments:
        type = argument.type
        if not (isinstance(type, Tensor) and type.is_static and can_be_filled(argument)):
            return False
        inputs.append(sample(tuple(filter(None, type.shape or ())), type.element, "small", 0))
    used = [v.type for op in walk((function,)) if op.name not in TERMINATORS for v in op.operands]
    if all(type.is_static for type in used if isinstance(type, Tensor)):
        return False
    # With a parameter among the arguments, it could be the data that has no meaning.
    verdict = verify(
        program, replace(DEFAULT_TARGET, extensions=frozenset(EXTENSIONS) - {"dynamic"})
    )
    if not has_one_meaning(verdict) or any(v.rule is CONSTANT for v in verdict.violations):
        return False
    try:
        evaluate(program, str(function.attributes["sym_name"]), inputs)
    except EvaluationError as error:
        return isinstance(error, Malformed)
    return False


def _rules_broken(op: Op, constants: Mapping[str, Dense]) -> set[str]:
    sources = [
        constant(value, constants[value.name]) for value in op.operands if value.name in constants
    ]
    verdict = verify(Program((*sources, op)))
    return {violation.rule.id for violation in verdict.violations}
