"""A pass changed what a program computes, or gave a value a shape that it does not have."""

from collections.abc import Hashable

from ir.parser import ParseError, parse
from ir.program import Op, Program
from ir.spelling import lift
from oracles.case import Evidence, Failure, Observation
from oracles.driver.outcomes import Accepted
from oracles.inputs import predictable_runs
from oracles.kinds import Kind
from oracles.meaning import functions_of, has_one_meaning, keeps_values
from oracles.passes import is_lowering
from oracles.spec.interpreter import EvaluationError, Malformed, evaluate, first_difference


def check(seen: Observation) -> Failure | None:
    case = seen.case
    if not isinstance(seen.reread, Accepted) or not keeps_values(case.pipeline):
        return None
    if not isinstance(seen.compiled, Accepted) or not has_one_meaning(seen.verdict):
        return None
    if any(is_lowering(step.name) for step in case.pipeline):
        return None
    try:
        after = lift(parse(seen.compiled.output))
    except ParseError:
        return None
    if _outline(after) == _outline(case.program):
        return None
    for function in functions_of(case.program):
        for run in predictable_runs(case.program, function, case.inputs, case.attempts):
            try:
                actual = evaluate(after, run.function, tuple(run.inputs.values()))
            except Malformed as error:
                evidence = Evidence(run, (), f"the output has no meaning on these inputs: {error}")
                return _wrong("meaning lost", evidence, seen.compiled)
            except EvaluationError:
                continue
            if difference := first_difference(run.expected, actual):
                return _wrong("value changed", Evidence(run, actual, difference), seen.compiled)
    return None


def _wrong(key: str, evidence: Evidence, output: Accepted) -> Failure:
    return Failure(
        Kind.WRONG_RESULT, key, evidence.first_difference, output.output, True, None, evidence
    )


def _outline(program: Program) -> Hashable:
    """Equal for programs that differ only in names and in the order of pure operations."""
    return tuple([_outline_of(op, {}) for op in program.ops])


def _outline_of(op: Op, outlines: dict[str, int]) -> int:
    parts: list[Hashable] = [op.name, *[outlines.get(value.name) for value in op.operands]]
    # As text, since Python hashes -1 and -2 alike.
    parts.append(repr(sorted(op.attributes.items())) if op.attributes else "")
    for region in op.regions:
        for position, argument in enumerate(region.arguments):
            outlines[argument.name] = hash((position, argument.type, *parts))
        inner = [(_outline_of(child, outlines), child) for child in region.ops]
        parts += [outline for outline, child in inner if not child.results]
    outline = hash(tuple(parts))
    for position, result in enumerate(op.results):
        outlines[result.name] = hash((outline, position, result.type))
    return outline
