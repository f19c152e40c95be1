"""Writes a TOSA 1.0 program as each release spells it, and reads each spelling back."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from ir.attributes import Enum
from ir.errors import InputError
from ir.program import Block, Op, Program, walk
from ir.releases import draft, layout, modes, names, scaling, variables, zero_points
from ir.releases.change import EMPTY_PROBE, Change, History, tosa
from ir.releases.rewriting import Constants, Rewrite, Unspellable, rewrite_body
from ir.releases.zero_points import INFO
from ir.types import ShapeType

__all__ = [
    "NEWEST",
    "OLDEST",
    "Spelling",
    "Unspellable",
    "from_probes",
    "lift",
    "probes",
    "spell",
    "spelled_name",
    "unknown_forms",
    "written_for",
]

OLDEST, NEWEST = 16, 24

_HISTORIES = tuple(
    history
    for family in (draft, layout, modes, names, scaling, variables, zero_points)
    for history in family.HISTORIES
)
_ONLY_OPERANDS_CHANGED = tosa(
    "avg_pool2d",
    "conv2d",
    "conv3d",
    "depthwise_conv2d",
    "fully_connected",
    "matmul",
    "negate",
    "pad",
)


def _index_changes() -> dict[str, list[Change]]:
    """The changes to each operation, oldest first."""
    index: dict[str, list[Change]] = {}
    for history in _HISTORIES:
        for name in history.ops:
            index.setdefault(name, []).extend(history.changes)
    return {name: sorted(found, key=lambda c: c.release) for name, found in index.items()}


_CHANGES = _index_changes()


@dataclass(frozen=True, slots=True)
class Spelling:
    release: int  # the nearest
    changes: frozenset[str]  # the names of those that the compiler has

    @staticmethod
    def of(release: int) -> "Spelling":
        if release < OLDEST:
            raise InputError(f"release {release} is too old: the oldest supported is {OLDEST}")
        return Spelling(min(release, NEWEST), _changes_in(release))


@cache
def _changes_in(release: int) -> frozenset[str]:
    return frozenset(c.name for h in _HISTORIES for c in h.changes if c.release <= release)


def spell(program: Program, spelling: Spelling) -> Program:
    """Raises Unspellable if the release cannot say the same. Old forms pass untouched."""
    rewrites = _lowerings(spelling)
    if not _mentions(program.ops, rewrites):
        return program
    return Program(rewrite_body(Block((), program.ops), rewrites).ops)


def spelled_name(name: str, spelling: Spelling) -> str:
    for change in _missing(name, spelling):
        name = change.old_names.get(name, name)
    return name


def lift(program: Program) -> Program:
    """Rewrites old forms as TOSA 1.0, and leaves those that would lose their meaning."""
    found = {op.name for op, _ in _old_forms(program)}
    if not found:
        return program
    rewrite = partial(_lift_op, _is_new(program))
    return Program(rewrite_body(Block((), program.ops), dict.fromkeys(found, rewrite)).ops)


def written_for(program: Program) -> int | None:
    """The newest release whose syntax this is, or None if it is that of TOSA 1.0."""
    return min((change.release - 1 for _, change in _old_forms(program)), default=None)


def probes() -> dict[str, str]:
    """Small programs by name. Which of them a compiler accepts tells its spelling."""
    return {name: text for history in _HISTORIES for name, text in _forms(history).items()}


def from_probes(
    accepted: Set[str], crashed: Set[str] = frozenset(), claimed: int = NEWEST
) -> Spelling:
    """Where the probes show no form, that of the nearest release is taken.

    A bug in an operator then shows as a finding. `claimed`, from the version, only breaks ties.
    """
    shown = [
        (h, found) for h in _HISTORIES if (found := _present(h, accepted, crashed)) is not None
    ]
    decided = {change.name for history, _ in shown for change in history.changes}
    changes = frozenset(change.name for _, found in shown for change in found)
    release = min(
        range(NEWEST, OLDEST - 1, -1),
        key=lambda r: (len(changes ^ (_changes_in(r) & decided)), abs(r - claimed)),
    )
    # A refusal does not show that an operator is yet to be added: only its being unregistered does.
    decided -= {
        c.name
        for h, found in shown
        if not found and h.first_probe == EMPTY_PROBE
        for c in h.changes
    }
    return Spelling(release, changes | (_changes_in(release) - decided))


def unknown_forms(accepted: Set[str], crashed: Set[str]) -> list[tuple[tuple[str, ...], str]]:
    """Operators that were refused in every form, with the name of their newest probe."""
    return [
        (history.ops, history.changes[-1].name)
        for history in _HISTORIES
        if not history.optional and not any(n in accepted or n in crashed for n in _forms(history))
    ]


def _forms(history: History) -> dict[str, str]:
    first = {f"before-{history.changes[0].name}": history.first_probe}
    return first | {change.name: change.probe for change in history.changes}


def _present(history: History, accepted: Set[str], crashed: Set[str]) -> tuple[Change, ...] | None:
    """The newest form that the compiler accepts, and not just by ignoring what is new in it."""
    if not crashed.isdisjoint(_forms(history)):
        return None
    forms = [name in accepted for name in _forms(history)]
    for count in range(len(history.changes), 0, -1):
        if forms[count] and not (history.changes[count - 1].ignorable and forms[count - 1]):
            return history.changes[:count]
    if forms[0]:
        return ()
    return history.changes if history.optional else None


def _mentions(ops: tuple[Op, ...], names: Mapping[str, object]) -> bool:
    for op in ops:
        if op.name in names:
            return True
        for region in op.regions:
            if _mentions(region.ops, names):
                return True
    return False


def _missing(name: str, spelling: Spelling) -> list[Change]:
    """The changes to undo, newest first."""
    return [c for c in reversed(_CHANGES.get(name, ())) if c.name not in spelling.changes]


@lru_cache(maxsize=64)
def _lowerings(spelling: Spelling) -> dict[str, Rewrite]:
    rewrites: dict[str, Rewrite] = {}
    for name, changes in _CHANGES.items():
        if any(name in c.removes and c.name in spelling.changes for c in changes):
            rewrites[name] = _refuse
        elif missing := _missing(name, spelling):
            rewrites[name] = partial(_lower_op, missing)
    return rewrites


def _refuse(op: Op, constants: Constants) -> Op:
    raise Unspellable(f"{op.name}: this release no longer has it")


def _lower_op(missing: list[Change], op: Op, constants: Constants) -> Op:
    for change in _CHANGES[op.name]:
        if change.is_old(op):
            # Had it been old, `lift` would have rewritten it. Passing it on would repair it.
            if _is_ambiguous(op) and _lift_op(False, op, constants) is not op:
                raise Unspellable(f"{op.name}: its faulty operands are right in an older release")
            return op
    for change in missing:
        op = change.lower(op, constants)
    return op


def _lift_op(is_new_program: bool, op: Op, constants: Constants) -> Op:
    if is_new_program and _is_ambiguous(op):
        return op
    lifted = op
    try:
        for change in _CHANGES[op.name]:
            if change.is_old(lifted):
                lifted = change.lift(lifted, constants)
    except Unspellable:
        constants.added.clear()
        return op
    return lifted


def _is_ambiguous(op: Op) -> bool:
    """Whether an old form could as well be a new one with a fault in its operands."""
    if op.name == "tosa.pad" and not any(isinstance(v.type, ShapeType) for v in op.operands):
        return False
    return op.name in _ONLY_OPERANDS_CHANGED and INFO not in op.attributes


def _is_new(program: Program) -> bool:
    """Whether something in the program is spelled as only TOSA 1.0 spells it."""
    return any(
        (op.name in ("tosa.const", "tosa.const_shape") and "values" in op.attributes)
        or any(isinstance(value, Enum) for value in op.attributes.values())
        for op in walk(program.ops)
    )


def _old_forms(program: Program) -> list[tuple[Op, Change]]:
    found = [(op, c) for op in walk(program.ops) for c in _CHANGES.get(op.name, ()) if c.is_old(op)]
    if found and _is_new(program):
        return [(op, change) for op, change in found if not _is_ambiguous(op)]
    return found
