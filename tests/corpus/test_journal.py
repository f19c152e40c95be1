"""The corpus survives kills, a full disk and a second process."""

import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sys
from dataclasses import replace

import pytest

from corpus.records import State, short_id
from corpus.store import Corpus
from ir.errors import InputError
from tests.corpus.samples import reproducer

ONE, TWO = short_id("one"), short_id("two")
CHANGES = {
    "record": lambda corpus: corpus.record(reproducer("three")),
    "mark": lambda corpus: corpus.mark(ONE, State.MUTED, "a reason"),
    "new case": lambda corpus: corpus.update(
        ONE, lambda old: replace(old, reproducer=reproducer("one", case="a", output="b"))
    ),
    "merge": lambda corpus: corpus.merge(ONE, TWO),
    "split": lambda corpus: corpus.split(TWO, "tile"),
}


def start(function, *arguments):
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def finish(process):
    process.join()
    return process.exitcode


def contents(path):
    corpus = Corpus.open(path)
    return [(f.id, f.reproducer, f.state, [v.id for v in f.variants]) for f in corpus.findings()]


@pytest.fixture
def path(tmp_path):
    corpus = Corpus.open(tmp_path / "findings", create=True)
    for seen in (reproducer("one"), reproducer("two"), reproducer("four", op="tosa.tile")):
        corpus.record(seen)
    corpus.merge(TWO, short_id("four"))
    return corpus.path


def die_at(step, change, path):
    """Sends itself SIGKILL just before its `step`th change to the file system."""
    steps = itertools.count()

    def audit(event, arguments):
        writes = event == "open" and arguments[2] & os.O_CREAT
        if (writes or event in ("os.rename", "os.remove", "os.rmdir")) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(audit)
    change(Corpus.open(path, create=True))


@pytest.mark.parametrize("name", CHANGES)
def test_a_kill_at_any_step_leaves_the_state_before_or_after(name, path, tmp_path):
    outcomes = []
    for step in itertools.count():
        copy = shutil.copytree(path, tmp_path / str(step))
        status = finish(start(die_at, step, CHANGES[name], copy))
        outcomes.append(contents(copy))
        assert not any((copy / name).exists() for name in (".staging", ".committed"))
        if status != -signal.SIGKILL:
            break
    before, after = contents(path), outcomes[-1]
    assert status == 0
    assert outcomes[0] == before != after
    assert all(outcome in (before, after) for outcome in outcomes)


def test_a_kill_while_creating_leaves_a_corpus_that_opens(tmp_path):
    for step in range(10):
        finish(start(die_at, step, lambda corpus: None, tmp_path / str(step)))
        assert Corpus.open(tmp_path / str(step), create=True).findings() == []


@pytest.mark.parametrize("name", CHANGES)
def test_a_failed_write_is_one_error_and_changes_nothing(name, path):
    def with_no_room():
        corpus = Corpus.open(path)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
        with pytest.raises(InputError, match="cannot write to the corpus"):
            CHANGES[name](corpus)

    before = contents(path), sorted(path.rglob("*"))
    assert finish(start(with_no_room)) == 0
    assert sorted(path.rglob("*")) == before[1]
    assert contents(path) == before[0]


def test_processes_on_one_corpus_lose_and_repeat_nothing(tmp_path):
    def record_all():
        corpus = Corpus.open(tmp_path / "shared", create=True)
        for number in range(20):
            corpus.record(reproducer(f"bug {number}", title=f"{os.getpid()}"))

    processes = [start(record_all) for _ in range(3)]
    assert [finish(process) for process in processes] == [0, 0, 0]
    assert len(list((tmp_path / "shared").glob("*/finding.json"))) == 20
