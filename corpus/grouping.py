"""Which sightings belong to which finding, and how findings grow, join and part.

A finding takes the sightings on its routes. A route is a signature and a list of operators, which
is `ANY_OPS` unless the finding was split from another that has the same signature.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from corpus.records import Finding, Sighting, State, Status

Item = TypeVar("Item")
Route = tuple[str, str]
ANY_OPS = "*"


def short_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:10]


def exact_route(sighting: Sighting) -> Route:
    return sighting.signature, ",".join(sorted(set(sighting.ops)))


def signatures_of(sighting: Sighting) -> tuple[str, ...]:
    return (sighting.signature, sighting.alias) if sighting.alias else (sighting.signature,)


def routes(finding: Finding) -> list[Route]:
    return [
        (signature, ops)
        for signature in finding.signatures
        for ops in finding.only_on.get(signature, (ANY_OPS,))
    ]


def reading_order(finding: Finding) -> tuple[bool, int, str]:
    """Regressions first, then by severity."""
    return not is_regression(finding), finding.sighting.kind.severity, finding.id


def is_regression(finding: Finding) -> bool:
    """Whether an earlier build got right what still fails, and nobody has muted it."""
    return finding.state is State.REGRESSED or (
        finding.regression and finding.state in (State.NEW, State.KNOWN)
    )


def first_finding(sighting: Sighting, now: str) -> Finding:
    return Finding(
        id=short_id(sighting.signature),
        sighting=sighting,
        signatures=signatures_of(sighting),
        ops=sighting.ops,
        state=State.NEW,
        first_seen=now,
        last_seen=now,
        count=1,
        releases={sighting.compiler: Status.FAILS},
    )


def first_variant(sighting: Sighting, now: str) -> Finding:
    """The finding that `sighting` becomes if it is split from its group."""
    route = exact_route(sighting)
    return replace(_with_routes(first_finding(sighting, now), [route]), id=short_id(*route))


def seen_again(finding: Finding, sighting: Sighting, now: str) -> Finding:
    if finding.state is State.FIXED:
        finding = replace(finding, state=State.REGRESSED, sighting=sighting)
    return replace(
        finding,
        ops=_union(finding.ops, sighting.ops),
        count=finding.count + 1,
        last_seen=now,
        releases=finding.releases | {sighting.compiler: Status.FAILS},
    )


def is_better(sighting: Sighting, finding: Finding) -> bool:
    """Whether to show it instead: it is more severe, or has fewer operators, or breaks no rule."""

    def rank(each: Sighting) -> tuple[int, int, bool]:
        return each.kind.severity, len(each.ops), each.rule is not None

    return rank(sighting) < rank(finding.sighting)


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
    staying = [other for other in others if takes(remainder, other.sighting)]
    gone = set(variant.ops).difference(*(each.sighting.ops for each in (group, *staying)))
    remainder = replace(
        remainder,
        ops=tuple(op for op in group.ops if op not in gone),
        count=max(1, group.count - variant.count),
    )
    return remainder, _with_routes(variant, taken or [exact_route(variant.sighting)])


def takes(finding: Finding, sighting: Sighting) -> bool:
    return not {exact_route(sighting), (sighting.signature, ANY_OPS)}.isdisjoint(routes(finding))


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
