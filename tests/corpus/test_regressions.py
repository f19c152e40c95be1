"""The checked-in findings still fail, with the signatures that their ids are made from."""

from dataclasses import replace
from pathlib import Path

import pytest

from corpus.store import Corpus
from fuzz.dedup.signature import signature_of
from fuzz.triage.replay import replay, replay_all
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits

REGRESSIONS = Path(__file__).parents[2] / "corpus" / "regressions"


def has_its_signature(reproducer, answer):
    return answer.is_same_bug and signature_of(*answer.failing) == reproducer.signature


@pytest.mark.parametrize("folder", sorted(REGRESSIONS.iterdir()), ids=lambda folder: folder.name)
def test_they_still_fail(mlir_opt, on_path, folder):
    binary = mlir_opt(folder.name) if folder.name.isdigit() else Path(on_path(folder.name))
    compiler = open_compiler(binary, Limits(cpu_seconds=1))
    findings = [f for f in Corpus.open(folder).findings() if f.reproducer.reproduction_rate == 1]
    if compiler.label != findings[0].reproducer.compiler:
        pytest.skip(f"found on {findings[0].reproducer.compiler}, and this is {compiler.label}")
    at_random, changed, moved = replace(compiler, repeatable=False), [], []
    answers = replay_all([finding.reproducer for finding in findings], compiler)
    for finding, answer in zip(findings, answers, strict=True):
        own = finding.reproducer
        if own.kind.is_fatal and answer.is_same_bug and own.failure.count(" | ") < 2:
            continue  # Whether a stray read crashes or hangs depends on what it finds.
        # What a pass does with memory that is not its own varies from run to run.
        tries = (replay(own, at_random) for _ in range(10))
        if not has_its_signature(own, answer) and not any(has_its_signature(own, a) for a in tries):
            is_stray = answer.is_same_bug and own.failure.startswith("SIGSEGV")
            (moved if is_stray else changed).append((finding.id, own.signature))
    assert changed == []
    assert len(moved) <= len(findings) // 50, moved  # A few crashes corrupt memory, and wander.
