"""Rules, and the register of them. Each is declared beside the operator that it binds."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from ir.program import Op
from oracles.spec.target import Version


class Layer(StrEnum):
    STRUCTURE = "structure"
    CONFORMANCE = "conformance"


class Effect(Enum):
    """What breaking a rule does to a run of the program."""

    MEANINGLESS = auto()
    UNPREDICTABLE = auto()
    HARMLESS = auto()


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    layer: Layer
    summary: str
    since: Version = Version.V0_80  # the first version of the spec that has it
    runtime: bool = False  # about data, so no verifier is bound to reject it
    effect: Effect = Effect.MEANINGLESS


class Violation(NamedTuple):
    rule: Rule
    op: Op
    message: str


RULES: dict[str, Rule] = {}


def _register(rule: Rule) -> Rule:
    RULES[rule.id] = rule
    return rule


def structure(id: str, summary: str) -> Rule:
    """No consumer could give the operator a meaning without it."""
    return _register(Rule(id, Layer.STRUCTURE, summary))


def error_if(id: str, summary: str, since: Version = Version.V0_80) -> Rule:
    """A conformance rule beyond which the spec defines no result."""
    return _register(Rule(id, Layer.CONFORMANCE, summary, since))


def restriction(
    id: str, summary: str, since: Version = Version.V0_80, *, runtime: bool = False
) -> Rule:
    """A conformance rule beyond which the result is still plain."""
    return _register(Rule(id, Layer.CONFORMANCE, summary, since, runtime, Effect.HARMLESS))


def require(
    id: str, summary: str, since: Version = Version.V0_80, *, runtime: bool = False
) -> Rule:
    """A conformance rule beyond which the result is unpredictable."""
    return _register(Rule(id, Layer.CONFORMANCE, summary, since, runtime, Effect.UNPREDICTABLE))
