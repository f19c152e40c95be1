"""Which reproducers belong to which finding, and how findings grow, join and part.

A finding takes the reproducers on its routes. A route is a signature and a list of operators, which
is `ANY_OPS` unless the finding was split from another that has the same signature.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from corpus.records import Finding, Reproducer, State, Status

Item = TypeVar("Item")
Route = tuple[str, str]
ANY_OPS = "*"


def short_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:10]


def exact_route(reproducer: Reproducer) -> Route:
    return reproducer.signature, ",".join(sorted(set(reproducer.ops)))


def signatures_of(reproducer: Reproducer) -> tuple[str, ...]:
    return (reproducer.signature, reproducer.alias) if reproducer.alias else (reproducer.signature,)


def routes(finding: Finding) -> list[Route]:
    return [
        (signature, ops)
        for signature in finding.signatures
        for ops in finding.only_on.get(signature, (ANY_OPS,))
    ]


def reading_order(finding: Finding) -> tuple[bool, int, str]:
    """Regressions first, then by severity."""
    return not is_regression(finding), finding.reproducer.kind.severity, finding.id


def is_regression(finding: Finding) -> bool:
    """Whether an earlier build got right what still fails, and nobody has muted it."""
    return finding.state is State.REGRESSED or (
        finding.regression and finding.state in (State.NEW, State.KNOWN)
    )


def first_finding(reproducer: Reproducer, now: str) -> Finding:
    return Finding(
        id=short_id(reproducer.signature),
        reproducer=reproducer,
        signatures=signatures_of(reproducer),
        ops=reproducer.ops,
        state=State.NEW,
        first_seen=now,
        last_seen=now,
        count=1,
        releases={reproducer.compiler: Status.FAILS},
    )


def first_variant(reproducer: Reproducer, now: str) -> Finding:
    """The finding that `reproducer` becomes if it is split from its group."""
    route = exact_route(reproducer)
    return replace(_with_routes(first_finding(reproducer, now), [route]), id=short_id(*route))


def seen_again(finding: Finding, reproducer: Reproducer, now: str) -> Finding:
    if finding.state is State.FIXED:
        finding = replace(finding, state=State.REGRESSED, reproducer=reproducer)
    return replace(
        finding,
        ops=_union(finding.ops, reproducer.ops),
        count=finding.count + 1,
        last_seen=now,
        releases=finding.releases | {reproducer.compiler: Status.FAILS},
    )


def is_better(reproducer: Reproducer, finding: Finding) -> bool:
    """Whether to show it instead: it is more severe, or has fewer operators, or breaks no rule."""

    def rank(each: Reproducer) -> tuple[int, int, bool]:
        return each.kind.severity, len(each.ops), each.rule is not None

    return rank(reproducer) < rank(finding.reproducer)


def joined(keep: Finding, other: Finding) -> Finding:
    """`keep`, with all that was seen of `other`. It stays fixed only if both are."""
    return replace(
        _with_routes(keep, routes(keep) + routes(other)),
        ops=_union(keep.ops, other.ops),
        state=other.state
        if keep.state in (State.NEW, State.FIXED) and _live(other)
        else keep.state,
        first_seen=min(keep.first_seen, other.first_seen),
        last_seen=max(keep.last_seen, other.last_seen),
        count=keep.count + other.count,
        note=keep.note or other.note,
        releases=other.releases | keep.releases,
    )


def parted(group: Finding, variant: Finding, others: Sequence[Finding]) -> tuple[Finding, Finding]:
    """What is left of `group`, whose further variants are `others`, and the new finding."""
    held = routes(group)
    taken = [r for r in routes(variant) if r in held or (r[0], ANY_OPS) in held]
    remainder = _with_routes(group, [route for route in held if route not in taken])
    staying = [other for other in others if takes(remainder, other.reproducer)]
    gone = set(variant.ops).difference(*(each.reproducer.ops for each in (group, *staying)))
    remainder = replace(
        remainder,
        ops=tuple(op for op in group.ops if op not in gone),
        count=max(1, group.count - variant.count),
    )
    return remainder, _with_routes(variant, taken or [exact_route(variant.reproducer)])


def takes(finding: Finding, reproducer: Reproducer) -> bool:
    return not {exact_route(reproducer), (reproducer.signature, ANY_OPS)}.isdisjoint(
        routes(finding)
    )


def _live(finding: Finding) -> bool:
    return finding.state is not State.FIXED


def _with_routes(finding: Finding, new_routes: Iterable[Route]) -> Finding:
    ops_of: dict[str, tuple[str, ...]] = {}
    for signature, ops in new_routes:
        ops_of[signature] = _union(ops_of.get(signature, ()), (ops,))
    only_on = {signature: ops for signature, ops in ops_of.items() if ops != (ANY_OPS,)}
    return replace(finding, signatures=tuple(ops_of), only_on=only_on)


def _union(first: Iterable[Item], second: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys((*first, *second)))
