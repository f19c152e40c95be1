"""Findings that a user has merged. Each keeps its own folder and state, and points at the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from corpus.records import Finding, State
from corpus.states import most_urgent
from ir.errors import InputError


def head_of(id: str, findings: Mapping[str, Finding]) -> str:
    """The finding that `id` is shown under. Two branches may have merged a pair both ways."""
    path = [id]
    while (next_id := findings[path[-1]].merged_into) in findings:
        if next_id in path:
            return min(path[path.index(next_id) :])
        path.append(next_id)
    return path[-1]


def with_variants(head: Finding, variants: Sequence[Finding]) -> Finding:
    """It is fixed only once every variant is. Muting it mutes them, for as long as they stay."""
    if not variants:
        return head
    whole = (head, *variants)
    # Merging a new finding into one that was reported says that it is not new.
    states = [State.KNOWN if each.state is State.NEW else each.state for each in variants]
    return replace(
        head,
        state=head.state if head.state is State.MUTED else most_urgent([head.state, *states]),
        first_seen=min(each.first_seen for each in whole),
        last_seen=max(each.last_seen for each in whole),
        count=sum(each.count for each in whole),
        variants=tuple(variants),
    )


def choose_variant(finding: Finding, name: str) -> Finding:
    """The variant that has this operator, or this id."""
    variants = finding.variants
    if not variants:
        raise InputError(f"nothing is merged into {finding.id}, so there is nothing to split")
    ops = {name, f"tosa.{name}"}
    matches = (
        [v for v in variants if v.reproducer.ops and ops.issuperset(v.reproducer.ops)]
        or [v for v in variants if ops.intersection(v.reproducer.ops)]
        or [v for v in variants if name and v.id.startswith(name)]
    )
    if len(matches) != 1:
        choices = ", ".join(f"{v.id} ({' '.join(v.reproducer.ops)})" for v in variants)
        problem = "more than one variant" if matches else "no variant"
        raise InputError(f"'{name}' names {problem} of {finding.id}; choose from {choices}")
    return matches[0]
