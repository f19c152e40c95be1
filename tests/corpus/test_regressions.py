"""The checked-in findings still fail, with the signatures that their ids are made from."""

from dataclasses import replace
from pathlib import Path

import pytest

from corpus.store import Corpus
from fuzz.dedup.signature import signature_of
from fuzz.triage.replay import replay
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits

REGRESSIONS = Path(__file__).parents[2] / "corpus" / "regressions"
FINDINGS = [
    finding
    for release in sorted(REGRESSIONS.iterdir())
    for finding in Corpus.open(release).findings()
    if finding.reproducer.reproduction_rate == 1
]


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda f: f"{f.reproducer.compiler}-{f.id}")
def test_it_still_fails(mlir_opt, finding):
    release = finding.reproducer.compiler.partition(".")[0]
    compiler = replace(open_compiler(mlir_opt(release), Limits(cpu_seconds=1)), repeatable=False)
    if compiler.label != finding.reproducer.compiler:
        pytest.skip(f"found on {finding.reproducer.compiler}, and this is {compiler.label}")
    # What a pass does with memory that is not its own varies from run to run.
    answers = (replay(finding.reproducer, compiler) for _ in range(10))
    assert finding.reproducer.signature in (
        signature_of(*failing) for _, failing, is_same_bug in answers if is_same_bug
    )
