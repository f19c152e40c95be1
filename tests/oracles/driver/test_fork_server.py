import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import psutil
import pytest

from ir.errors import InputError
from oracles.checks.crash import site
from oracles.driver import fork_server
from oracles.driver.alone import Alone
from oracles.driver.batch import Batch
from oracles.driver.limits import Limits
from oracles.driver.outcomes import Accepted, Crashed, outcome_of
from oracles.driver.passes import Pass
from oracles.driver.probe import open_compiler
from oracles.driver.ptrace import SUPPORTED
from oracles.driver.routes import Forked, Plain

pytestmark = pytest.mark.skipif(not SUPPORTED, reason="forking needs Linux on x86-64")

USUAL = Limits()
FINE = "module {}\n"
DIES_IN_A_PASS = """module { func.func @f(%a: tensor<1xf32>) -> tensor<*xf32> {
  %0 = "tosa.concat"(%a) {axis = 0 : i32} : (tensor<1xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32> } }
"""
DIES_IN_THE_VERIFIER = """module { func.func @f(%a: tensor<4xf32>) -> tensor<?x?xf32> {
  %s = "tosa.const_shape"() {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = "tosa.reshape"(%a, %s) : (tensor<4xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32> } }
"""
TO_TENSOR = (Pass("tosa-to-tensor"),)


@pytest.fixture(scope="module")
def compiler(mlir_opt):
    return cache(lambda release: open_compiler(mlir_opt(release), USUAL))


@pytest.fixture(scope="module")
def stand_in(on_path, compiler, tmp_path_factory):
    @cache
    def build(*flags):
        binary = tmp_path_factory.mktemp("stand-in") / "tool"
        source = Path(__file__).with_name("stand_in.cpp")
        library = next(f for f in compiler(19).files if f.name.startswith("libLLVM"))
        command = [on_path("g++"), "-w", "-rdynamic", *flags, source, library, "-o", binary]
        subprocess.run(command, check=True)
        return str(binary)

    return build


def forked(program):
    route = Forked(Plain(str(program), {}))
    assert route.obstacle is None
    return route


def have_ended(pids):
    for _ in range(400):
        left = [p for p in psutil.process_iter(["status"]) if p.pid in pids]
        if all(process.info["status"] == psutil.STATUS_ZOMBIE for process in left):
            return True
        time.sleep(0.025)
    return False


@pytest.mark.parametrize("release", (19, 22))
def test_a_forked_run_prints_what_a_plain_one_does(mlir_opt, release):
    route = forked(mlir_opt(release))
    for flags, text in (
        (["--canonicalize"], FINE),
        (["--cse"], "not MLIR"),
        (["--canonicalize=max-iterations=3 top-down=false", "--cse", ""], FINE),
        (["--canonicalize=max-iterations=3 top-down=false", "--cse"], FINE),
        (["--no-such-flag"], FINE),
        (["--pass-pipeline=builtin.module(\n\t\"a b\\c' d)"], FINE),
        (["--tosa-to-tensor"], DIES_IN_A_PASS),
        (["--cse", "--tosa-to-tensor"], DIES_IN_A_PASS),  # with every frame known
        ([], DIES_IN_THE_VERIFIER),  # with some known
    ):
        assert route.server.run(flags, text, USUAL) == route.plain.run(flags, text, USUAL)


@pytest.mark.parametrize(
    ("flags", "fault", "reason"),
    [
        ((), "assertion", "assertion"),
        ((), "unreachable", "UNREACHABLE"),
        ((), "fatal", "LLVM ERROR"),
        ((), "exception", "uncaught exception"),
        ((), "recursion", "stack overflow"),
        ((), "wild", "SIGSEGV"),
        (("-fsanitize=address",), "heap", "AddressSanitizer"),
        (("-fsanitize=address",), "null", "SIGSEGV"),
    ],
)
def test_each_kind_of_crash_reads_the_same_by_both_routes(stand_in, flags, fault, reason):
    route = forked(stand_in(*flags))
    plain = outcome_of(route.plain.run([fault], "", USUAL))
    assert plain.crash.reason == reason
    for _ in range(2):
        assert outcome_of(route.server.run([fault], "", USUAL)).crash == plain.crash


def test_more_flags_than_a_server_has_room_for(mlir_opt):
    route = forked(mlir_opt(22))
    assert route.run(["--cse"] * 100, FINE, USUAL).stdout.startswith("module")


def test_a_write_far_past_a_buffer_on_the_stack_still_crashes(mlir_opt):
    text = """func.func @f(%a: tensor<1x5xi8>) -> tensor<?x?xi8> {
      %0 = "tosa.concat"(%a, %a) {axis = 8191 : i32}
          : (tensor<1x5xi8>, tensor<1x5xi8>) -> tensor<?x?xi8>
      return %0 : tensor<?x?xi8> }"""
    assert forked(mlir_opt(19)).server.run([], text, USUAL).returncode == -signal.SIGSEGV


def test_the_tools_own_trap_kills_it(stand_in):
    assert forked(stand_in()).server.run(["trap"], "", USUAL).returncode == -signal.SIGTRAP


@pytest.mark.parametrize(
    ("flag", "limits", "exceeded"),
    [
        ("spin", Limits(cpu_seconds=0.1), "time"),
        ("family", Limits(cpu_seconds=0.1), "time"),
        ("hoard", Limits(memory_bytes=64 << 20), "memory"),
        ("flood", Limits(output_bytes=1000), "output"),
    ],
)
def test_limits_hold_and_the_server_goes_on(stand_in, flag, limits, exceeded):
    server = forked(stand_in()).server
    assert server.run([flag], "", limits).exceeded == exceeded
    assert server.run(["--version"], "", USUAL).stdout == "1.0\n"


def test_a_run_leaves_no_file_and_no_process(stand_in):
    server = forked(stand_in()).server
    assert [server.run(["litter"], "", USUAL).returncode for _ in range(2)] == [0, 0]
    assert have_ended(set(map(int, server.run(["orphan"], "", USUAL).stdout.split())))


def test_nothing_outlives_a_caller_that_is_killed(stand_in, tmp_path):
    code = (
        "from oracles.driver.routes import *\n"
        f"Forked(Plain({stand_in()!r}, {{}})).server.run(['family'], '', Limits(99))"
    )
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with psutil.Popen([sys.executable, "-c", code], env=environment) as caller:
        while len(tree := caller.children(recursive=True)) < 4:  # janitor, server, run, its child
            assert caller.poll() is None
            time.sleep(0.05)
        caller.kill()
    assert have_ended({process.pid for process in tree})
    assert not any(tmp_path.iterdir())


def test_a_server_that_is_killed_is_replaced(mlir_opt):
    route = forked(mlir_opt(22))
    first = route.server.process.pid
    os.kill(first, signal.SIGKILL)
    assert route.run([], FINE, USUAL).stdout.startswith("module")
    assert route.server.process.pid != first


def test_a_server_ends_when_it_is_dropped(stand_in):
    pid = forked(stand_in()).server.process.pid
    assert not psutil.pid_exists(pid)


def test_the_time_of_a_run_is_counted_at_once(stand_in):
    server = forked(stand_in()).server
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    server.run(["spin"], "", Limits(cpu_seconds=0.1))
    assert sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before >= 0.1


def test_a_pickled_compiler_forks_in_each_thread(compiler):
    assert compiler(22).route == f"{compiler(22).name} runs through a fork server."
    copy = pickle.loads(pickle.dumps(compiler(22)))

    def name_of(number):
        assert copy.obstacle_to_forking is None
        return copy.run([], f"module @m{number} {{}}").stdout.split()[1]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(name_of, range(30))) == [f"@m{number}" for number in range(30)]


def test_confirmation_never_forks(compiler, monkeypatch):
    monkeypatch.delattr(fork_server.ForkServer, "run")
    assert isinstance(Alone(compiler(22)).verify([FINE])[0], Accepted)


def forbid_ptrace(monkeypatch, binary, folder):
    def refuse():
        raise PermissionError

    monkeypatch.setattr(fork_server, "trace_me", refuse)
    return binary


def opt_out(monkeypatch, binary, folder):
    monkeypatch.setenv("TOSAFUZZ_NO_FORK", "1")
    return binary


def wrap(monkeypatch, binary, folder):
    (folder / "opt").write_text(f'#!/bin/sh\nexec {binary} "$@"\n')
    (folder / "opt").chmod(0o755)
    return folder / "opt"


@pytest.mark.parametrize(
    ("arrange", "word"), [(forbid_ptrace, "ptrace"), (opt_out, "NO_FORK"), (wrap, "script")]
)
def test_what_cannot_fork_says_why_and_still_runs(mlir_opt, monkeypatch, tmp_path, arrange, word):
    route = Forked(Plain(str(arrange(monkeypatch, mlir_opt(22), tmp_path)), {}))
    assert word in route.obstacle
    assert route.run([], FINE, USUAL).stdout.startswith("module")


def test_a_tool_that_is_not_llvms_runs_plainly(on_path):
    route = Forked(Plain(on_path("echo"), {}))
    assert "response file" in route.obstacle
    assert route.run(["a"], "", USUAL).stdout == "a\n"


def test_a_binary_that_cannot_start(tmp_path):
    with pytest.raises(InputError, match="cannot start"):
        Forked(Plain(str(tmp_path / "missing"), {})).run([], "", USUAL)


def test_a_batch_puts_each_crash_down_to_its_own_input(compiler):
    inputs = [FINE] * 300
    for index in (0, 63, 64, 65, 200, 299):
        inputs[index] = DIES_IN_A_PASS
    inputs[100] = inputs[201] = DIES_IN_THE_VERIFIER
    distinct = list(dict.fromkeys(inputs))
    alone = dict(zip(distinct, Alone(compiler(22)).compile(distinct, TO_TENSOR), strict=True))

    def gist(outcome):
        return site(outcome.crash) if isinstance(outcome, Crashed) else type(outcome)

    for run in (Batch(compiler(22)).compile, Batch(compiler(22)).screen):
        assert list(map(gist, run(inputs, TO_TENSOR))) == [gist(alone[text]) for text in inputs]


def test_a_further_crash_in_a_batch_costs_about_one_run(compiler, monkeypatch):
    runs, run = [], fork_server.ForkServer.run
    assert compiler(22).obstacle_to_forking is None
    monkeypatch.setattr(fork_server.ForkServer, "run", lambda *a: runs.append(a) or run(*a))
    Batch(compiler(22)).compile(([FINE] * 49 + [DIES_IN_A_PASS]) * 20, TO_TENSOR)
    assert 20 <= len(runs) <= 25


def test_inputs_past_the_crash_budget_have_no_outcome(compiler):
    inputs = ([FINE] * 49 + [DIES_IN_A_PASS]) * 4
    outcomes = Batch(compiler(22), max_fatal=2).screen(inputs, TO_TENSOR)
    assert sum(isinstance(outcome, Crashed) for outcome in outcomes) == 2
    assert outcomes[150:] == [None] * 50


def test_a_real_compiler_forks_with_a_sanitizers_runtime(mlir_opt, on_path):
    runtime = subprocess.check_output([on_path("g++"), "-print-file-name=libasan.so"], text=True)
    route = Forked(Plain(str(mlir_opt(22)), {"LD_PRELOAD": runtime.strip()}))
    assert route.obstacle is None
    plain = outcome_of(route.plain.run([], DIES_IN_THE_VERIFIER, USUAL))
    for _ in range(2):  # The sanitizer reports after LLVM's handler, even on a known stack.
        outcome = outcome_of(route.server.run([], DIES_IN_THE_VERIFIER, USUAL))
        assert "AddressSanitizer: FPE" in outcome.log
        assert outcome.crash == plain.crash
