"""The suite on disk."""

import shutil

import msgspec
import pytest

from corpus import suite
from corpus.store import Corpus
from corpus.suite import Entry, SuiteFolder
from ir.errors import InputError


@pytest.fixture
def corpus(tmp_path):
    return Corpus.open(tmp_path / "findings", create=True)


def entry(id, **fields):
    return Entry(id, "func.func(cse)", **{"text": f"module @{id} {{}}\n"} | fields)


def add(corpus, *entries, line="22.1.8"):
    folder = SuiteFolder(corpus, line)
    changed = {each.id: each for each in entries}
    return folder.write(folder.read() | changed, changed)


def read(corpus, line="22.1.8"):
    return list(SuiteFolder(corpus, line).read().values())


def test_a_later_run_overrides_and_drops_entries_without_changing_a_file(corpus):
    add(corpus, entry("a"), entry("b"), entry("c"))
    (first,) = corpus.path.glob("suite/*/*")
    text = first.read_text()
    add(corpus, entry("a", outcome="fatal"), entry("b", text=""))
    add(corpus)
    assert read(corpus) == [entry("a", outcome="fatal"), entry("c")]
    assert (first.read_text(), len(list(first.parent.iterdir()))) == (text, 2)


def test_two_branches_merge(corpus, tmp_path):
    add(corpus, entry("a"))
    other = Corpus.open(shutil.copytree(corpus.path, tmp_path / "other"))
    add(corpus, entry("b"))
    add(other, entry("c"))
    shutil.copytree(other.path, corpus.path, dirs_exist_ok=True)
    assert {each.id for each in read(corpus)} == {"a", "b", "c"}


def test_only_a_newer_version_of_the_same_tool_inherits_a_suite(corpus):
    add(corpus, entry("a"))
    add(corpus, entry("b"), line="23.0.0git")
    assert read(corpus, "23.0.0git") == [entry("a"), entry("b")]
    assert read(corpus) == [entry("a")]
    assert read(corpus, "21.1.8") == read(corpus, "iree-opt 24.0.0git") == []


def test_a_suite_that_outgrows_its_limit_loses_its_oldest_blocks(corpus, monkeypatch):
    monkeypatch.setattr(suite, "MOST_BYTES", 5000)
    pruned = [add(corpus, entry(f"e{number}", feature=int(not number))) for number in range(99)]
    assert any(pruned)
    assert sum(path.stat().st_size for path in corpus.path.glob("suite/*/*")) <= 5000
    ids = [each.id for each in read(corpus)]
    assert (ids[0], ids[-1], "e1" in ids) == ("e0", "e98", False)


def test_windows_line_ends_change_nothing_and_damage_is_named(corpus):
    add(corpus, entry("a"), msgspec.structs.replace(entry("b"), inputs={"%x": "dense<1> : i8"}))
    (file,) = corpus.path.glob("suite/*/*")
    before = read(corpus)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert read(corpus) == before
    file.write_text("<<<<<<< HEAD\n")
    with pytest.raises(InputError, match=f"{file.name}: damaged"):
        read(corpus)
