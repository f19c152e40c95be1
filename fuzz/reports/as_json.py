"""Findings as `--json` prints them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from corpus.records import Finding, Reproducer
from corpus.store import Corpus
from fuzz.dedup.groups import group_of
from fuzz.dedup.priority import priority_of
from fuzz.reports.details import first_bad
from fuzz.reports.titles import title_of


def finding_json(corpus: Corpus, finding: Finding) -> dict[str, object]:
    reproducer = finding.reproducer
    return {
        "id": finding.id,
        **case_json(reproducer, finding.ops, corpus.case_path(finding)),
        "state": finding.state,
        "note": finding.note,
        "regression": finding.regression,
        "last_good": finding.last_good or None,
        "first_bad": first_bad(finding),
        "on_last_build": finding.on_last_build,
        "count": finding.count,
        "first_seen": finding.first_seen,
        "last_seen": finding.last_seen,
        "compiler": reproducer.compiler,
        "releases": finding.releases,
        "seed": reproducer.seed,
        "variants": [
            {"id": variant.id}
            | case_json(variant.reproducer, variant.ops, corpus.case_path(variant))
            for variant in finding.variants
        ],
    }


def case_json(reproducer: Reproducer, ops: Sequence[str], path: Path) -> dict[str, object]:
    return {
        "kind": reproducer.kind,
        "title": title_of(reproducer),
        "priority": priority_of(reproducer),
        "group": group_of(reproducer),
        "ops": list(ops),
        "rule": reproducer.rule,
        "flags": list(reproducer.flags),
        "case": str(path),
        "pass": reproducer.pass_name,
        "signature": reproducer.signature,
        "reproduction_rate": reproducer.reproduction_rate,
        "difference": reproducer.difference and asdict(reproducer.difference),
    }
