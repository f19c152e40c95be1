"""The checked-in findings still fail on the compilers that they were found on."""

from dataclasses import replace
from pathlib import Path

import pytest

from corpus.records import Status
from corpus.store import Corpus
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
    assert any(replay(finding.reproducer, compiler).status is Status.FAILS for _ in range(10))
