"""Reads the findings of format 1, where one finding could hold several bugs as variants.

Each variant becomes a finding, in the folder where it is. One that a user merged stays merged, and
so does one with the same crash site. The others come apart, and are not new.
"""

from typing import Any

from corpus.records import Finding, Reproducer, State, Status, short_id
from oracles.kinds import Kind


def upgraded(fields: dict[str, Any], outer: Finding | None) -> dict[str, Any]:
    """The record in today's format. `outer` is the finding that it was a variant of."""
    reproducer = fields["sighting"]
    signature, kind = reproducer["signature"], reproducer["kind"]
    failure = signature.partition(" | ")[2]
    # A crash with no telling stack was named by its pass and operators instead.
    tells_the_site = kind == Kind.CRASH and not failure.startswith(
        (reproducer["pass_name"] or "verifier") + " | "
    )
    state, note, merged_into = State(fields["state"]), fields.get("note", ""), ""
    if outer:
        by_user = fields["id"] == short_id(signature)
        if by_user or (kind == Kind.CRASH and signature == outer.reproducer.signature):
            merged_into = outer.id
        if not by_user:
            state, note = inherited(outer), outer.note
    failing = [name for name, s in fields.get("releases", {}).items() if s == Status.FAILS]
    on_line = State.KNOWN if state in (State.NEW, State.MUTED) else state
    former = [s for s in fields["signatures"] if s != signature and s.startswith(f"{Kind.CRASH} |")]
    if not isinstance(fields["ops"], list):
        raise TypeError("expected a list of operators")
    return fields | {
        "reproducer": reproducer
        | {"failure": failure if tells_the_site or kind == Kind.MISSING_CHECK else ""},
        "state": state,
        "note": note,
        "lines": _lines(reproducer["compiler"], failing, fields.get("releases", {}), on_line),
        "merged_into": merged_into,
        "former": former + [op for op in fields["ops"] if op not in reproducer["ops"]],
    }


def _lines(
    found_on: str, failing: list[str], releases: dict[str, str], state: State
) -> dict[str, State]:
    """Format 1 let any compiler that passed a case mark it fixed, so only the answers count."""
    lines: dict[str, State] = dict.fromkeys(failing, State.KNOWN if state is State.FIXED else state)
    if state is State.FIXED:
        passing = [name for name, status in releases.items() if status == Status.PASSES]
        lines |= dict.fromkeys(passing or [found_on], State.FIXED)
    return {name.partition("+")[0]: each for name, each in (lines or {found_on: state}).items()}


def inherited(whole: Finding) -> State:
    """The state of a part that comes away from a finding."""
    return State.KNOWN if whole.state in (State.NEW, State.REGRESSED) else whole.state


def was_part_of(reproducer: Reproducer, whole: Finding) -> bool:
    """Whether format 1 counted this bug as a hit on `whole`, and kept no case of it."""
    own = whole.reproducer
    return reproducer.signature in whole.former or (
        not reproducer.kind.is_fatal
        and (reproducer.kind, reproducer.pass_name) == (own.kind, own.pass_name)
        and reproducer.rule == own.rule
        and bool(reproducer.ops)
        and set(reproducer.ops) <= set(whole.former)
    )
