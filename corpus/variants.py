"""The further cases that a finding keeps, one for each signature and list of operators."""

from collections.abc import Mapping
from pathlib import Path

from corpus import grouping
from corpus.folders import (
    VARIANTS,
    changed_files,
    finding_folders,
    folder_name,
    read_finding,
    vacant,
)
from corpus.grouping import exact_route
from corpus.records import Finding, Reproducer, now
from ir.errors import InputError

MAX_VARIANTS = 8


def variants_in(folder: Path, group: Finding) -> dict[Path, Finding]:
    """Leaves out those that are the group's own case over again."""
    stored = {path: read_finding(path) for path in finding_folders(folder / VARIANTS)}
    return {
        path: variant
        for path, variant in stored.items()
        if variant.id != group.id
        and exact_route(variant.reproducer) != exact_route(group.reproducer)
    }


def new_variant(folder: Path, group: Finding, reproducer: Reproducer) -> dict[Path, str]:
    route = exact_route(reproducer)
    if route == exact_route(group.reproducer):
        return {}
    kept = finding_folders(folder / VARIANTS)
    if len(kept) >= MAX_VARIANTS or any(
        exact_route(read_finding(path).reproducer) == route for path in kept
    ):
        return {}
    variant = grouping.first_variant(reproducer, now())
    return changed_files(vacant(folder / VARIANTS / folder_name(variant)), variant)


def absorb(folder: Path, other: Path) -> list[tuple[Path, Path]]:
    """The moves that make variants in `folder` of the finding in `other` and of its variants."""
    sources = [*finding_folders(other / VARIANTS), other]
    return [(source, vacant(folder / VARIANTS / source.name)) for source in sources]


def choose_variant(group: Finding, variants: Mapping[Path, Finding], name: str) -> Path:
    if not variants:
        raise InputError(f"{group.id} has been seen in one form only, so there is nothing to split")
    ops = {name, f"tosa.{name}"}
    matches = (
        [
            path
            for path, v in variants.items()
            if v.reproducer.ops and ops.issuperset(v.reproducer.ops)
        ]
        or [path for path, v in variants.items() if ops.intersection(v.reproducer.ops)]
        or [path for path, v in variants.items() if name and v.id.startswith(name)]
    )
    if len(matches) != 1:
        choices = ", ".join(f"{v.id} ({' '.join(v.reproducer.ops)})" for v in variants.values())
        problem = "more than one variant" if matches else "no variant"
        raise InputError(f"'{name}' names {problem} of {group.id}; choose from {choices}")
    return matches[0]
