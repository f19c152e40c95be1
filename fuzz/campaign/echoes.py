"""Failures that a campaign passes over, since they only echo another bug or a deliberate limit.

Triage still reports them, as the user has asked about that very case.
"""

import re

from ir.parser import ParseError, parse
from ir.spelling import lift
from oracles.case import Failure, Observation
from oracles.driver.outcomes import Accepted, Rejected
from oracles.kinds import Kind
from oracles.meaning import has_one_meaning, is_tolerated
from oracles.spec.verifier import verify

_DYNAMIC_TYPE_REFUSED = re.compile(
    r"op (operand|result) #\d+ must be .* but got 'tensor<[\dx]*[*?]"
)


def is_echo(seen: Observation, failure: Failure) -> bool:
    if failure.kind is Kind.FALSE_REJECT:
        # An operator's definition may rule out dynamic types on purpose, as the spec has none.
        return bool(_DYNAMIC_TYPE_REFUSED.search(failure.summary))
    if failure.kind is Kind.INVALID_OUTPUT:
        return _echoes_a_missing_check(seen) or _echoes_a_false_reject(seen)
    return False


def _echoes_a_missing_check(seen: Observation) -> bool:
    rules = (violation.rule for violation in seen.verdict.violations)
    return not all(rule.runtime or is_tolerated(rule) for rule in rules)


def _echoes_a_false_reject(seen: Observation) -> bool:
    """The output is good TOSA, so it is the verifier that is wrong about it."""
    compiled, reread = seen.compiled, seen.reread
    if not (isinstance(compiled, Accepted) and isinstance(reread, Rejected)):
        return False
    if not reread.message.startswith("'tosa."):
        return False
    try:
        verdict = verify(lift(parse(compiled.output)), seen.compiler.target)
    except ParseError:
        return False
    return has_one_meaning(verdict) and not verdict.unknown
