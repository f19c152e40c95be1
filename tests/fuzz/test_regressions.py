"""What a new build has broken: the suite, --baseline and bisecting, on patched copies of 22."""

import re
import shutil
import subprocess

import pytest

from corpus.store import Corpus
from corpus.suite import SuiteFolder
from tests.fuzz.conftest import COMMAND, Tosafuzz

SCOPE = ("--ops", "slice,reverse", "--passes", "canonicalize", "--fail-on-new")
BROKEN_FOLD = "mlir::tosa::ReverseOp::fold"


@pytest.fixture(scope="module")
def first_night(tmp_path_factory, mlir_opt):
    tosafuzz = Tosafuzz(tmp_path_factory.mktemp("first"))
    tosafuzz("run", "--mlir-opt", mlir_opt(22), *SCOPE, "--seed", 1, "--cases", 3000, status=1)
    return tosafuzz.folder / "findings"


@pytest.fixture
def corpus(tosafuzz, first_night):
    return Corpus.open(shutil.copytree(first_night, tosafuzz.folder / "findings"))


@pytest.fixture(scope="module")
def broken(patched):
    return patched(crashes=[BROKEN_FOLD], fails=["mlir::tosa::SliceOp::verify"])


@pytest.fixture(scope="module")
def rebuilt(patched):
    return patched()


def test_the_suite_alone_shows_what_a_build_has_broken(tosafuzz, corpus, broken, mlir_opt):
    run = tosafuzz.json("run", "--mlir-opt", broken, *SCOPE, "--cases", 1, status=1)
    assert run["compiler_changed"]
    found = [each for each in run["findings"] if each["id"] in run["broken"]]
    assert {("crash", "tosa.reverse"), ("false-reject", "tosa.slice")} <= {
        (each["kind"], *each["ops"]) for each in found
    }
    assert {(each["regression"], each["on_last_build"]) for each in found} == {(True, "passes")}
    for finding in found:
        tosafuzz("reproduce", finding["id"], "--mlir-opt", mlir_opt(22))
    # They are reported once, and mending them is noticed.
    tosafuzz("run", "--mlir-opt", broken, *SCOPE, "--cases", 1, "--seed", 1)
    assert set(run["broken"]) <= set(
        tosafuzz.json("replay", "--mlir-opt", mlir_opt(22), status=None)["fixed"]
    )


def test_a_rebuild_changes_nothing(tosafuzz, corpus, rebuilt):
    suite = SuiteFolder(corpus, "22.1.8").read()
    run = tosafuzz.json("run", "--mlir-opt", rebuilt, *SCOPE, "--cases", 1, "--seed", 1)
    assert run["new"] == run["fixed"] == run["regressed"] == run["broken"] == []
    summary = corpus.runs()[-1]
    assert summary.suite_programs > len(suite) // 2 > 25
    assert summary.suite_changed == 0
    assert summary.coverage.reached > 1000


def test_a_regression_is_reported_though_a_muted_finding_has_its_signature(
    tosafuzz, corpus, planted
):
    """The muted bug needs a float, and the new one an integer. They abort alike."""
    compiler = planted("asserts_on_floats")
    run = tosafuzz.json("run", "--mlir-opt", compiler, *SCOPE, "--cases", 1, status=1)
    for id in run["new"]:
        tosafuzz("mark", id, "muted", "reported")
    compiler = planted("asserts_on_floats", "asserts_on_integers")
    again = tosafuzz.json("run", "--mlir-opt", compiler, *SCOPE, "--cases", 1, status=1)
    cases = [tosafuzz.case(each) for each in again["findings"] if each["id"] in again["broken"]]
    assert any(re.search(r"xi\d\d>", case) for case in cases)


def test_a_baseline_leaves_only_what_the_change_broke(tosafuzz, broken, rebuilt, mlir_opt):
    flags = (*SCOPE, "--seed", 1, "--cases", 1500, "--baseline", f"main={mlir_opt(22)}")
    quiet = tosafuzz.json("run", "--mlir-opt", rebuilt, *flags)
    assert quiet["findings"] == []
    assert quiet["skipped"]["does not pass on the baseline either"] > 0
    run = tosafuzz.json("run", "--mlir-opt", f"patch={broken}", *flags, status=1)
    assert {each["kind"] for each in run["findings"]} == {"crash", "false-reject"}
    for finding in run["findings"]:
        assert finding["releases"] == {"main": "passes", "patch": "fails"}
    # The same check fails again, though its findings are no longer new.
    flags = (*SCOPE, "--cases", 1, "--baseline", mlir_opt(22))
    assert tosafuzz.json("run", "--mlir-opt", broken, *flags, status=1)["broken"]


def test_git_bisect_names_the_commit_that_broke_it(tosafuzz, broken, rebuilt, mlir_opt):
    def git(*arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
        command = ["git", *identity, *map(str, arguments)]
        return subprocess.run(
            command, cwd=repository, capture_output=True, text=True, check=True
        ).stdout

    text = """func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = tosa.reverse %x {axis = 0 : i32} : (tensor<2xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }"""
    file = tosafuzz.write("crash.mlir", text)
    id = tosafuzz.json("triage", file, "--mlir-opt", broken, "--", "--canonicalize")["id"]
    (repository := tosafuzz.folder / "llvm").mkdir()
    git("init")
    builds = [mlir_opt(22), rebuilt, mlir_opt(22), "/does/not/build", rebuilt, broken, broken]
    for number, build in enumerate(builds):
        (repository / "mlir-opt").unlink(missing_ok=True)
        (repository / "mlir-opt").symlink_to(build)
        git("add", ".")
        git("commit", "--allow-empty", "-m", f"Commit {number}")
    git("bisect", "start", "HEAD", f"HEAD~{len(builds) - 1}")
    corpus = tosafuzz.folder / "findings"
    log = git(
        "bisect", "run", COMMAND, "reproduce", id, "--corpus", corpus, "--mlir-opt", "./mlir-opt"
    )
    assert "cannot be tried" in log
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == "Commit 5\n"
    tosafuzz("reproduce", "no-such-id", "--mlir-opt", broken, status=128)
