import json
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from corpus import states, store
from corpus.records import Difference, State, Status
from corpus.store import Corpus
from ir.errors import InputError
from oracles.kinds import Kind
from tests.corpus.samples import HOSTILE, diagnostic, reproducer, run_summary


@pytest.fixture
def corpus(tmp_path):
    return Corpus.open(tmp_path / "findings", create=True)


def set_state(corpus, finding, state):
    return corpus.mark(finding.id, state, "a reason")


def test_a_finding_reads_back_as_it_was_recorded(corpus):
    seen = reproducer(
        title=f"../{HOSTILE}", output=HOSTILE + "\r\n", difference=Difference(("a",), (), (), "x")
    )
    finding, is_new = corpus.record(seen)
    assert is_new
    assert Corpus.open(corpus.path).findings() == [finding]
    folder = corpus.case_path(finding).parent
    assert folder.parent == corpus.path
    assert sorted(path.name for path in folder.iterdir()) == [
        "case.mlir",
        "finding.json",
        "original.mlir",
        "output.txt",
    ]


def files_of(corpus):
    return {path: path.read_bytes() for path in corpus.path.glob("[!.]*/**/*") if path.is_file()}


def test_a_known_signature_keeps_its_finding_and_its_case(corpus):
    first, _ = corpus.record(reproducer())
    again, is_new = corpus.record(reproducer(op="tosa.tile", compiler="19.1.7"))
    assert not is_new
    assert (again.id, again.reproducer) == (first.id, first.reproducer)


def test_a_run_adds_its_hits_without_changing_a_file(corpus):
    finding, _ = corpus.record(reproducer())
    before = files_of(corpus)
    corpus.add_run(run_summary(started="2999-01-01", hits={finding.id: 10, "deleted": 5}))
    (after,) = Corpus.open(corpus.path).findings()
    assert (after.count, after.last_seen, after.state) == (11, "2999-01-01", State.KNOWN)
    assert before.items() < files_of(corpus).items()


@pytest.mark.parametrize(
    ("answers", "state"),
    [
        ([("19.1.7", True)], State.NEW),
        ([("tosa-opt 24.0.0git", True)], State.NEW),
        ([("22.1.8", True)], State.FIXED),
        ([("23.0.0git", True)], State.FIXED),
        ([("23.0.0git", True), ("22.1.8", False)], State.FIXED),
        ([("22.1.8", True), ("19.1.7", False)], State.FIXED),
        ([("22.1.8", True), ("22.1.8", False)], State.REGRESSED),
        ([("22.1.8", True), ("23.0.0git", False), ("23.0.0git", False)], State.REGRESSED),
        ([("22.1.8", True), ("22.1.8", False), ("22.1.8", True)], State.FIXED),
    ],
)
def test_each_tool_and_version_has_a_state_of_its_own(corpus, answers, state):
    finding, _ = corpus.record(reproducer(compiler="22.1.8"))
    for line, passes in answers:
        finding = (states.after_passing if passes else states.after_failing)(finding, line)
    assert finding.state is state


def test_a_fixed_finding_regresses_with_the_new_case_and_is_listed_first(corpus):
    corpus.record(reproducer("a crash"))
    finding, _ = corpus.record(reproducer("a gap", kind=Kind.MISSING_CHECK))
    assert corpus.findings()[1] == finding
    set_state(corpus, finding, State.FIXED)
    back, is_new = corpus.record(reproducer("a gap", kind=Kind.MISSING_CHECK, case="newer"))
    assert (back.state, is_new) == (State.REGRESSED, False)
    assert corpus.case_path(back).read_text() == "newer"
    assert corpus.findings()[0] == back


def test_a_finding_reaches_another_process(corpus):
    other = Corpus.open(corpus.path, create=True)
    finding, _ = corpus.record(reproducer())
    assert other.record(reproducer()) == (finding, False)


def test_recording_reads_no_other_finding(corpus, monkeypatch):
    for number in range(5):
        corpus.record(reproducer(f"bug {number}"))
    monkeypatch.setattr(store, "read_finding", lambda *_: pytest.fail("a finding was read again"))
    assert corpus.record(reproducer("another"))[1]
    assert not corpus.record(reproducer("bug 3"))[1]


def test_a_folder_may_be_deleted_during_a_run(corpus):
    shutil.rmtree(corpus.case_path(corpus.record(reproducer())[0]).parent)
    assert corpus.record(reproducer())[1]


def test_ids_may_be_cut_short_while_they_name_one_finding(corpus):
    ids = sorted(corpus.record(reproducer(f"bug {number}"))[0].id for number in range(17))
    assert corpus.get(ids[0][:6]).id == ids[0]
    shared = next(a[0] for a, b in pairwise(ids) if a[0] == b[0])
    with pytest.raises(InputError, match=r"begins \d+ ids"):
        corpus.get(shared)
    for missing in ("", "zz"):
        with pytest.raises(InputError, match="no finding"):
            corpus.get(missing)


def test_split_undoes_a_merge(corpus):
    keep, _ = corpus.record(reproducer("one"))
    other, _ = corpus.record(reproducer("two", op="tosa.tile"))
    merged = corpus.merge(keep.id, other.id)
    assert corpus.findings() == [merged]
    assert (merged.ops, merged.count) == (("tosa.reshape", "tosa.tile"), 2)
    assert not corpus.record(reproducer("two", op="tosa.tile"))[1]
    with pytest.raises(InputError, match=r"no variant.*tosa\.tile"):
        corpus.split(keep.id, "pad")
    assert corpus.split(keep.id, "tile") == other
    assert corpus.get(keep.id) == keep


@pytest.mark.parametrize("mutes_first", [True, False])
def test_a_crash_that_is_split_from_a_muted_finding_is_live_again(corpus, mutes_first):
    keep, crash = (corpus.record(reproducer(name))[0] for name in ("one", "two"))
    steps = [lambda: set_state(corpus, keep, State.MUTED), lambda: corpus.merge(keep.id, crash.id)]
    for step in steps if mutes_first else reversed(steps):
        step()
    assert [finding.state for finding in corpus.findings()] == [State.MUTED]
    assert corpus.split(keep.id, crash.id).state is State.NEW


def test_copying_an_older_corpus_over_brings_no_merged_finding_back(corpus, tmp_path):
    keep, other = (corpus.record(reproducer(name))[0] for name in ("one", "two"))
    older = shutil.copytree(corpus.path, tmp_path / "older")
    corpus.merge(keep.id, other.id)
    subprocess.run(["cp", "-rn", f"{older}/.", corpus.path], check=False)
    assert [finding.id for finding in Corpus.open(corpus.path).findings()] == [keep.id]


def test_a_live_bug_merged_into_a_fixed_one_is_not_fixed(corpus):
    fixed = set_state(corpus, corpus.record(reproducer("one"))[0], State.FIXED)
    live = set_state(corpus, corpus.record(reproducer("two"))[0], State.KNOWN)
    assert corpus.merge(fixed.id, live.id).state is State.KNOWN


def test_two_corpora_merge_by_copying(corpus, tmp_path):
    elsewhere = Corpus.open(tmp_path / "elsewhere", create=True)
    shared, _ = corpus.record(reproducer("shared", title="one title"))
    elsewhere.record(reproducer("shared", op="tosa.tile", title="another title"))
    elsewhere.record(reproducer("there"))
    corpus.record(reproducer("here"))
    corpus.add_run(run_summary(seed=1))
    elsewhere.add_run(run_summary(seed=2))
    shutil.copytree(elsewhere.path, corpus.path, dirs_exist_ok=True)
    both = Corpus.open(corpus.path)
    assert len(both.findings()) == 3
    assert both.get(shared.id).first_seen == shared.first_seen
    assert not any(both.record(reproducer(name))[1] for name in ("shared", "here", "there"))
    assert len(both.runs()) == 2


def test_the_smallest_diagnostic_is_kept_for_each_compiler(corpus):
    for text in ("medium", "tiny", "the longest"):
        corpus.add_diagnostic(diagnostic(text=text))
    corpus.add_diagnostic(diagnostic(text="the longest", compiler="19.1.7"))
    assert [case.text for case in corpus.diagnostics()] == ["the longest", "tiny"]


def test_runs_of_one_second_keep_their_order(corpus):
    runs = [run_summary(seed=seed) for seed in (3, 1, 2, 2)]
    for run in runs:
        corpus.add_run(run)
    assert corpus.runs() == runs


def test_what_is_no_corpus_is_refused_and_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("")
    for path, create, message in [
        (tmp_path / "absent", False, "no corpus here"),
        (tmp_path, True, "holds other things"),
        (tmp_path / "thesis.tex", True, "this is a file"),
        (tmp_path / "thesis.tex" / "below", True, "cannot open"),
    ]:
        with pytest.raises(InputError, match=message):
            Corpus.open(path, create)
    assert list(tmp_path.iterdir()) == [tmp_path / "thesis.tex"]


def test_a_newer_format_is_refused(corpus):
    (corpus.path / "corpus.json").write_text('{"tosafuzz_corpus_format": 3}')
    with pytest.raises(InputError, match="format 3"):
        Corpus.open(corpus.path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda fields: "{",
        lambda fields: "[]",
        lambda fields: json.dumps(fields | {"count": "many"}),
        lambda fields: json.dumps(fields | {"state": "sleepy"}),
        lambda fields: json.dumps(fields | {"reproducer": {}}),
        lambda fields: json.dumps(fields | {"lines": ["22"]}),
    ],
)
def test_a_damaged_record_is_named(corpus, damage):
    record = corpus.case_path(corpus.record(reproducer())[0]).with_name("finding.json")
    record.write_text(damage(json.loads(record.read_text())))
    with pytest.raises(InputError, match=f"{record}.*damaged"):
        Corpus.open(corpus.path).findings()


def test_a_corpus_in_format_1_opens_whole(tmp_path):
    """Never regenerate `format1`: it stands for the corpora that users have."""
    corpus = Corpus.open(shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "old"))
    as_read, files = corpus.findings(), files_of(corpus)
    crash, split, wrong = sorted(as_read, key=lambda f: (f.reproducer.kind, f.ops))
    assert (crash.id, split.id, wrong.id) == ("ec7468c178", "c91b4da907", "b0e577c3c6")
    assert (crash.state, crash.note) == (State.MUTED, "reported")
    assert crash.releases == {"22.1.8": Status.FAILS, "19.1.7": Status.NOT_APPLICABLE}
    assert [variant.ops for variant in crash.variants] == [("tosa.slice",)]
    assert wrong.reproducer.difference.first == "result 0 at []: expected 300, got 44"
    assert corpus.diagnostics() == [diagnostic()]
    assert corpus.runs() == [run_summary(new=(wrong.id,))]
    assert files_of(corpus) == files  # Reading migrates nothing.

    assert corpus.record(reproducer(op="tosa.tile"))[0].id == split.id
    assert corpus.record(reproducer(op="tosa.pad"))[0].id == crash.id
    assert '"tosafuzz_corpus_format": 2' in (corpus.path / "corpus.json").read_text()
    assert Corpus.open(corpus.path).findings() == as_read


def test_the_parts_of_a_finding_of_format_1_are_not_new(tmp_path):
    path = shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "old")
    (variant,) = path.glob("*/variants/*/finding.json")
    variant.write_text(variant.read_text().replace("SIGFPE in verify", "SIGSEGV in fold"))
    (record,) = path.glob("wrong-result-*/finding.json")
    record.write_text(
        json.dumps(json.loads(record.read_text()) | {"ops": ["tosa.mul", "tosa.sub"]})
    )
    corpus = Corpus.open(path)
    apart = corpus.get("2d44d3e355")
    assert apart in corpus.findings()
    assert (apart.state, apart.note) == (State.MUTED, "reported")
    counted_before = reproducer("sub", op="tosa.sub", kind=Kind.WRONG_RESULT)
    finding, is_new = corpus.record(counted_before)
    assert (finding.state, is_new) == (State.KNOWN, False)
    assert corpus.record(replace(counted_before, signature="again"), last_good="21.1.8")[1]
    assert corpus.record(reproducer("add", op="tosa.add", kind=Kind.WRONG_RESULT))[1]
