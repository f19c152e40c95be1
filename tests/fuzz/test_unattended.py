"""Runs that are killed, share a corpus, meet a hostile compiler, or go to a cluster."""

import os
import shutil
import signal
import time
from contextlib import suppress
from random import Random

import psutil
import pytest

from corpus.store import Corpus

LAYOUT = ("--ops", "reshape,tile,slice", "--passes", "canonicalize")


def ids_in(folder):
    return {finding.id for finding in Corpus.open(folder).findings()}


def wait_for_a_finding(run):
    assert any("] new " in line for line in run.stderr)


def assert_all_end(processes):
    _, alive = psutil.wait_procs(processes, timeout=5)
    for process in alive:
        with suppress(psutil.NoSuchProcess):
            assert process.status() == psutil.STATUS_ZOMBIE, process.cmdline()


def test_kills_lose_nothing_and_leave_nothing_running(tosafuzz, mlir_opt):
    random, reported = Random(0), set()
    for seed in range(int(os.environ.get("TOSAFUZZ_KILLS", "3"))):
        run = tosafuzz.start("run", "--mlir-opt", mlir_opt(22), "--seed", seed, "--jobs", 2)
        if seed == 0:
            reported.add(next(line for line in run.stderr if "] new " in line).split()[3][:-1])
        time.sleep(random.uniform(0, 4))
        descendants = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        assert_all_end(descendants)
        reported |= {
            line.split()[3][:-1] for line in run.communicate()[1].splitlines() if "] new " in line
        }
        assert reported <= ids_in(tosafuzz.folder / "findings")


def test_ctrl_c_ends_with_the_table(tosafuzz, mlir_opt):
    def as_on_a_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background job ignores it.

    run = tosafuzz.start(
        "run", "--mlir-opt", mlir_opt(22), "--time", "1h", preexec_fn=as_on_a_terminal
    )
    wait_for_a_finding(run)
    descendants = psutil.Process(run.pid).children(recursive=True)
    os.killpg(run.pid, signal.SIGINT)
    table, log = run.communicate(timeout=30)
    assert (run.returncode, "Traceback" in log) == (0, False)
    assert all(id in table for id in ids_in(tosafuzz.folder / "findings"))
    assert_all_end(descendants)


def test_two_runs_share_a_corpus(tosafuzz, mlir_opt):
    flags = ("--mlir-opt", mlir_opt(22), *LAYOUT, "--cases", 1000, "--jobs", 1)
    runs = [tosafuzz.start("run", *flags, "--seed", seed) for seed in (1, 2)]
    logs = [run.communicate()[1] for run in runs]
    new = [line.split()[3][:-1] for log in logs for line in log.splitlines() if "] new " in line]
    assert [run.returncode for run in runs] == [0, 0]
    assert sorted(new) == sorted(ids_in(tosafuzz.folder / "findings"))


def test_failures_that_time_left_unreduced_wait_for_the_next_run(tosafuzz, mlir_opt):
    run = tosafuzz.start("run", "--mlir-opt", mlir_opt(22), "--seed", 1, "--jobs", 1)
    wait_for_a_finding(run)
    run.terminate()
    assert "not reduced yet" in run.communicate()[1]
    assert tosafuzz.json("run", "--mlir-opt", mlir_opt(22), "--cases", 1)["new"]


@pytest.mark.parametrize("fault", ["forks_and_sleeps", "eats_memory", "floods"])
def test_a_compiler_that_never_ends_gives_one_finding(tosafuzz, planted, fault):
    flags = ("--ops", "floor", "--passes", "canonicalize", "--seed", 1, "--cases", 100)
    flags += ("--memory", 400)
    findings = tosafuzz.json("run", "--mlir-opt", planted(fault), *flags)["findings"]
    assert [(f["ops"], f["pass"]) for f in findings if f["kind"] in ("hang", "crash")] == [
        (["tosa.floor"], "canonicalize")
    ]


@pytest.mark.parametrize("change", [os.remove, lambda path: shutil.copy("/bin/false", path)])
def test_a_compiler_that_goes_away_gives_one_error(tosafuzz, planted, change):
    compiler = planted()
    run = tosafuzz.start("run", "--mlir-opt", compiler, *LAYOUT)
    wait_for_a_finding(run)
    change(compiler)
    log = run.communicate(timeout=60)[1]
    assert run.returncode == 2
    assert "replaced or deleted" in log.splitlines()[-1]
    assert not [
        f
        for f in tosafuzz.json("list")["findings"]
        if f["kind"] == "false-reject" and "diagnostic" in f["title"]
    ]


def test_a_killed_worker_is_replaced(tosafuzz, mlir_opt):
    flags = ("--mlir-opt", mlir_opt(22), *LAYOUT, "--seed", 1, "--cases", 1500)
    tosafuzz("run", *flags, "--corpus", "calm")
    run = tosafuzz.start("run", *flags)
    wait_for_a_finding(run)
    children = psutil.Process(run.pid).children()
    next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
    run.communicate()
    assert run.returncode == 0
    assert ids_in(tosafuzz.folder / "findings") == ids_in(tosafuzz.folder / "calm")


def test_a_cluster_finds_what_a_local_run_does_though_a_worker_dies(tosafuzz, mlir_opt):
    distributed = pytest.importorskip("distributed")
    flags = ("--mlir-opt", mlir_opt(22), *LAYOUT, "--seed", 1, "--cases", 1500)
    tosafuzz("run", *flags, "--corpus", "local")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        run = tosafuzz.start("run", *flags, "--scheduler", cluster.scheduler_address)
        wait_for_a_finding(run)
        os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        log = run.communicate()[1]
    assert run.returncode == 0, log
    assert ids_in(tosafuzz.folder / "findings") == ids_in(tosafuzz.folder / "local")


@pytest.mark.parametrize("fault", ["lost", "killing"])
def test_a_cluster_that_fails_gives_one_line(tosafuzz, mlir_opt, fault):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, scheduler_kwargs={"allowed_failures": 0}, **loopback
    ) as cluster:
        flags = ("--mlir-opt", mlir_opt(22), *LAYOUT, "--scheduler", cluster.scheduler_address)
        run = tosafuzz.start("run", *flags)
        wait_for_a_finding(run)
        if fault == "lost":
            cluster.sync(cluster.scheduler.close)
        else:
            os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        log = run.communicate(timeout=50)[1]
    assert (run.returncode, "Traceback" in log) == (2, False), log
    assert fault in log.splitlines()[-1]
    assert ids_in(tosafuzz.folder / "findings")
