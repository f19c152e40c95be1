"""The drafts and exported tests of the checked-in findings show their bugs, on release 22."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from corpus.export.failing import export_findings
from corpus.store import Corpus
from fuzz.dedup.circumstances import failure_summary
from fuzz.reports import shell
from fuzz.reports.draft import draft_report
from oracles.driver.crashes import parse_crash
from oracles.driver.locate import find_runner
from oracles.kinds import Kind

FINDINGS = [
    finding
    for finding in Corpus.open(Path(__file__).parents[2] / "corpus/regressions/22").findings()
    if finding.reproducer.reproduction_rate == 1
]
TIMED_OUT = 124


@pytest.fixture(scope="module")
def environment(mlir_opt):
    compiler = mlir_opt(22)
    version = subprocess.check_output([compiler, "--version"], text=True)
    if FINDINGS[0].reproducer.compiler not in version:
        pytest.skip(f"found on {FINDINGS[0].reproducer.compiler}")
    search = os.pathsep.join([str(compiler.parent), os.environ["PATH"]])
    return {"PATH": search, "LLVM_DISABLE_SYMBOLIZATION": "1"}


def shows_the_bug(reproducer, done):
    status = 128 - done.returncode if done.returncode > 128 else done.returncode
    match reproducer.kind:
        case Kind.CRASH | Kind.HANG:
            return status == TIMED_OUT or parse_crash(status, done.stderr)
        case Kind.MISSING_CHECK:
            return status == 0 and "tosa." in done.stdout
        case Kind.WRONG_RESULT if "crashes" in failure_summary(reproducer):
            return parse_crash(status, done.stderr)
        case Kind.WRONG_RESULT:
            return status == 0 and words(reproducer.output) <= words(done.stdout)
    return status == 1 and ("error" in done.stderr) == ("error" in reproducer.output)


def words(text):
    """Less the names of values, which depend on how the module was printed."""
    return set(re.sub(r"[%#][\w#]+", "", text).split())


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda finding: finding.id)
def test_a_drafts_shell_block_runs_as_pasted(finding, environment, tmp_path, monkeypatch):
    monkeypatch.setattr(shell, "HANG_SECONDS", 1)
    tokens = MarkdownIt().parse(draft_report(finding))
    [block] = [token.content for token in tokens if token.info == "sh"]
    runs = (
        subprocess.run(
            ["sh", "-c", block], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        for _ in range(5)  # What a pass does with memory that is not its own varies.
    )
    assert any(shows_the_bug(finding.reproducer, done) for done in runs)


def test_every_exported_wrong_result_fails(environment, mlir_opt, tmp_path):
    wrong = [finding for finding in FINDINGS if finding.reproducer.kind is Kind.WRONG_RESULT]
    assert export_findings(wrong, tmp_path) == len(wrong)
    library = find_runner(mlir_opt(22)).libraries[0]
    (tmp_path / "lit.cfg").write_text(
        "import lit.formats\nconfig.name = 'export'\nconfig.suffixes = ['.mlir']\n"
        "config.test_format = lit.formats.ShTest()\n"
        f"config.substitutions = [('%mlir_c_runner_utils', {str(library)!r})]\n"
    )
    lit = [sys.executable, "-c", "from lit.main import main; main()", "-j1", "-v", tmp_path]
    said = subprocess.run(lit, env=environment, capture_output=True, text=True).stdout
    assert re.findall(r"^([A-Z]+): export", said, re.M) == ["FAIL"] * len(wrong)
    assert "command not found" not in said


def test_the_page_of_findings_is_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/findings_page.py"))
    assert script["PAGE"].read_text() == script["page"](), "run benchmarks/findings_page.py"
