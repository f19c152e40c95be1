import json
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from corpus import store
from corpus.records import Difference, State, Status
from corpus.store import Corpus
from corpus.variants import MAX_VARIANTS
from ir.errors import InputError
from oracles.kinds import Kind
from tests.corpus.samples import HOSTILE, diagnostic, reproducer, run_summary


@pytest.fixture
def corpus(tmp_path):
    return Corpus.open(tmp_path / "findings", create=True)


def set_state(corpus, finding, state):
    return corpus.update(finding.id, lambda old: replace(old, state=state))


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


def test_a_known_signature_adds_to_its_finding_and_keeps_the_case(corpus):
    first, _ = corpus.record(reproducer())
    again, is_new = corpus.record(reproducer(op="tosa.tile", compiler="19.1.7"))
    corpus.count({first.reproducer.signature: 10, "never seen": 5})
    assert not is_new
    assert again.reproducer == first.reproducer
    assert again.ops == ("tosa.reshape", "tosa.tile")
    assert again.releases == {"22.1.8": Status.FAILS, "19.1.7": Status.FAILS}
    assert [finding.count for finding in corpus.findings()] == [12]


def test_a_fixed_finding_regresses_with_the_new_case_and_is_listed_first(corpus):
    corpus.record(reproducer("a crash"))
    finding, _ = corpus.record(reproducer("a gap", kind=Kind.MISSING_CHECK))
    assert corpus.findings()[1] == finding
    set_state(corpus, finding, State.FIXED)
    back, is_new = corpus.record(reproducer("a gap", kind=Kind.MISSING_CHECK, case="newer"))
    assert (back.state, is_new) == (State.REGRESSED, False)
    assert corpus.case_path(back).read_text() == "newer"
    assert corpus.findings()[0] == back


def test_an_alias_reaches_another_process(corpus):
    other = Corpus.open(corpus.path, create=True)
    finding, _ = corpus.record(reproducer())
    other.update(finding.id, lambda old: replace(old, signatures=(*old.signatures, "alias")))
    assert corpus.record(reproducer("alias"))[0].id == finding.id


def test_recording_reads_no_other_finding(corpus, monkeypatch):
    for number in range(5):
        corpus.record(reproducer(f"bug {number}"))
    read, original = [], store.read_finding
    monkeypatch.setattr(store, "read_finding", lambda path: read.append(path) or original(path))
    corpus.record(reproducer("another"))
    known, _ = corpus.record(reproducer("bug 3"))
    assert read == [corpus.case_path(known).parent]


def test_a_folder_may_be_deleted_during_a_run(corpus):
    shutil.rmtree(corpus.case_path(corpus.record(reproducer())[0]).parent)
    corpus.count({reproducer().signature: 3})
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


def test_variants_are_distinct_and_bounded(corpus):
    for number in [0, 0, 1, 1, *range(20)]:
        finding, _ = corpus.record(reproducer(op=f"tosa.op{number}"))
    kept = sorted(variant.ops for variant in corpus.variants(finding.id))
    assert kept == [(f"tosa.op{number + 1}",) for number in range(MAX_VARIANTS)]


def test_a_split_finding_takes_its_operator_and_no_other(corpus):
    group, _ = corpus.record(reproducer())
    corpus.record(reproducer(op="tosa.tile"))
    tile = corpus.split(group.id, "tile")
    assert corpus.get(group.id).ops == ("tosa.reshape",)
    assert "tosa.tile" in corpus.case_path(tile).read_text()
    for reader in (corpus, Corpus.open(corpus.path)):
        assert reader.record(reproducer(op="tosa.tile"))[0].id == tile.id
        assert reader.record(reproducer(op="tosa.pad"))[0].id == group.id
    with pytest.raises(InputError, match=r"no variant.*tosa\.pad"):
        corpus.split(group.id, "tile")


def test_a_group_can_be_merged_into_what_was_split_from_it(corpus):
    group, _ = corpus.record(reproducer())
    corpus.record(reproducer(op="tosa.tile"))
    tile = corpus.split(group.id, "tile")
    corpus.merge(tile.id, group.id)
    assert corpus.record(reproducer(op="tosa.pad"))[0].id == tile.id
    assert corpus.split(tile.id, group.id).id == group.id
    assert corpus.record(reproducer(op="tosa.pad"))[0].id == group.id
    assert corpus.record(reproducer(op="tosa.tile"))[0].id == tile.id


def test_split_undoes_a_merge(corpus):
    keep, _ = corpus.record(reproducer("one"))
    corpus.record(reproducer("two", op="tosa.tile"))
    other, _ = corpus.record(reproducer("two", op="tosa.pad"))
    (corpus.case_path(other).parent / "notes.txt").write_text("mine")
    merged = corpus.merge(keep.id, other.id)
    assert corpus.findings() == [merged]
    assert (merged.signatures, merged.count) == (("one", "two"), 3)
    assert corpus.record(reproducer("two", op="tosa.tile"))[0].id == keep.id
    assert corpus.split(keep.id, other.id) == other
    assert (corpus.case_path(other).parent / "notes.txt").read_text() == "mine"
    assert corpus.get(keep.id).signatures == ("one",)
    assert [variant.ops for variant in corpus.variants(other.id)] == [("tosa.pad",)]


def test_a_live_bug_merged_into_a_fixed_one_is_not_fixed(corpus):
    fixed = set_state(corpus, corpus.record(reproducer("one"))[0], State.FIXED)
    live = set_state(corpus, corpus.record(reproducer("two"))[0], State.KNOWN)
    assert corpus.merge(fixed.id, live.id).state is State.KNOWN


def test_two_corpora_merge_by_copying(corpus, tmp_path):
    elsewhere = Corpus.open(tmp_path / "elsewhere", create=True)
    shared, _ = corpus.record(reproducer("shared", title="one title"))
    elsewhere.record(reproducer("shared", op="tosa.tile", title="another title"))
    aliased, _ = elsewhere.record(reproducer("there"))
    elsewhere.update(aliased.id, lambda old: replace(old, signatures=("there", "here")))
    corpus.record(reproducer("here"))
    corpus.add_run(run_summary(seed=1))
    elsewhere.add_run(run_summary(seed=2))
    shutil.copytree(elsewhere.path, corpus.path, dirs_exist_ok=True)
    both = Corpus.open(corpus.path)
    assert len(both.findings()) == 3
    assert set(both.get(shared.id).ops) == {"tosa.reshape", "tosa.tile"}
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


def test_the_cache_may_vanish(corpus):
    corpus.save_notes("../triggers", {"a": [1]})
    assert corpus.load_notes("../triggers") == {"a": [1]}
    shutil.rmtree(corpus.path / "cache")
    assert corpus.load_notes("../triggers") is None
    assert corpus.engine_inputs("verifier").is_dir()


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
    (corpus.path / "corpus.json").write_text('{"tosafuzz_corpus_format": 2}')
    with pytest.raises(InputError, match="format 2"):
        Corpus.open(corpus.path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda fields: "{",
        lambda fields: "[]",
        lambda fields: json.dumps(fields | {"count": "many"}),
        lambda fields: json.dumps(fields | {"state": "sleepy"}),
        lambda fields: json.dumps(fields | {"sighting": {}}),
        lambda fields: json.dumps(fields | {"ops": "tosa.add"}),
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
    crash, split, wrong = sorted(corpus.findings(), key=lambda f: (f.reproducer.kind, f.ops))
    assert crash.id == "ec7468c178"
    assert (crash.state, crash.note, crash.count) == (State.MUTED, "reported", 2)
    assert crash.releases == {"22.1.8": Status.FAILS, "19.1.7": Status.NOT_APPLICABLE}
    assert [variant.ops for variant in corpus.variants(crash.id)] == [("tosa.slice",)]
    assert wrong.reproducer.difference.first == "result 0 at []: expected 300, got 44"
    assert corpus.record(reproducer(op="tosa.tile"))[0].id == split.id
    assert corpus.record(reproducer(op="tosa.pad"))[0].id == crash.id
    assert corpus.diagnostics() == [diagnostic()]
    assert corpus.runs() == [run_summary(new=(wrong.id,))]


def test_one_cause_is_one_finding_and_shows_its_most_severe_case(corpus):
    bad_output = reproducer("bad output", kind=Kind.INVALID_OUTPUT, alias="cause")
    crash, hang = (
        reproducer("crash", alias="cause"),
        reproducer("hang", kind=Kind.HANG, alias="cause"),
    )
    first, _ = corpus.record(bad_output)
    other = Corpus.open(corpus.path, create=True)
    assert [corpus.record(each)[1] for each in (crash, hang)] == [False, False]
    finding, is_new = other.record(bad_output)
    assert (finding.id, finding.reproducer, is_new) == (first.id, crash, False)
    assert other.case_path(finding).parent.name.startswith("crash-")
    assert other.case_path(finding).read_text() == crash.case
    assert {variant.reproducer for variant in other.variants(finding.id)} == {bad_output, hang}
    assert other.findings() == [finding]


def test_a_simpler_case_takes_the_place_of_one_that_nobody_has_seen_yet(corpus):
    pair, single = reproducer(ops=("tosa.abs", "tosa.reshape")), reproducer()
    corpus.record(pair)
    finding, _ = corpus.record(single)
    assert finding.reproducer == single
    assert [variant.reproducer for variant in corpus.variants(finding.id)] == [pair]

    reported, _ = corpus.record(replace(pair, signature="other"))
    set_state(corpus, reported, State.KNOWN)
    assert corpus.record(replace(single, signature="other"))[0].reproducer == reported.reproducer
