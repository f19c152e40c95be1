"""Findings as `--json` prints them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from corpus.records import Finding, Sighting
from corpus.store import Corpus


def finding_json(corpus: Corpus, finding: Finding) -> dict[str, object]:
    sighting = finding.sighting
    return {
        "id": finding.id,
        **case_json(sighting, finding.ops, corpus.case_path(finding)),
        "state": finding.state,
        "note": finding.note,
        "regression": finding.regression,
        "count": finding.count,
        "first_seen": finding.first_seen,
        "last_seen": finding.last_seen,
        "compiler": sighting.compiler,
        "releases": finding.releases,
        "seed": sighting.seed,
        "variants": [
            {"id": variant.id} | case_json(variant.sighting, variant.ops, case)
            for case, variant in corpus.variant_cases(finding).items()
        ],
    }


def case_json(sighting: Sighting, ops: Sequence[str], path: Path) -> dict[str, object]:
    return {
        "kind": sighting.kind,
        "title": sighting.title,
        "ops": list(ops),
        "rule": sighting.rule,
        "flags": list(sighting.flags),
        "case": str(path),
        "pass": sighting.pass_name,
        "signature": sighting.signature,
        "reproduction_rate": sighting.reproduction_rate,
        "difference": sighting.difference and asdict(sighting.difference),
    }
