import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from ir.errors import InputError
from oracles.driver.addresses import fixed_addresses
from oracles.driver.crashes import parse_crash
from oracles.driver.process import Completed, Limits, execute

USUAL = Limits()
BRIEF = Limits(cpu_seconds=0.3)


def shell(script, limits=USUAL, **options):
    return execute(["sh", "-c", script], "", limits, **options)


def python(code, limits=USUAL):
    return execute([sys.executable, "-S", "-c", code], "", limits)


def eventually(condition):
    for _ in range(400):
        if condition():
            return True
        time.sleep(0.025)
    return False


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_passes_the_three_streams_and_the_status():
    result = execute(["sh", "-c", "cat; echo oops >&2; exit 3"], "é" * 100_000)
    assert result == Completed(3, "é" * 100_000, "oops\n", None)


def test_runs_a_real_compiler(mlir_opt):
    assert execute([str(mlir_opt(22))], b"module {}").stdout.startswith("module {")


def test_a_relative_binary_is_found_from_the_callers_folder(tmp_path, monkeypatch):
    (tmp_path / "cat").symlink_to(shutil.which("cat"))
    monkeypatch.chdir(tmp_path)
    assert execute(["./cat"], "x").stdout == "x"


def test_files_that_the_command_writes_are_removed():
    folders = shell('touch litter "$TMPDIR/more"; pwd; echo "$TMPDIR"').stdout.split()
    assert len(folders) == 2
    assert not any(Path(folder).exists() for folder in folders)


def test_environment(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "redzone=32")
    script = 'echo "$LLVM_DISABLE_SYMBOLIZATION,$(ulimit -c),$ASAN_OPTIONS"'
    assert shell(script).stdout == "1,0,redzone=32:detect_leaks=0:symbolize=0\n"


def test_the_stack_starts_at_one_address_whatever_the_environment(monkeypatch):
    def start():
        with fixed_addresses() as fixed:
            if not fixed:
                pytest.skip("this system does not let address randomization be turned off")
            return execute(["cat", "/proc/self/stat"], "").stdout.split()[27]

    starts = {start()}
    for length in (1, 50, 3000):
        monkeypatch.setenv(f"EXTRA_{length}", "x" * length)
        starts.add(start())
    assert len(starts) == 1


@pytest.mark.parametrize(
    "hang", ["while :; do :; done", "(while :; do :; done) & wait", "sleep 99"]
)
def test_a_hang_is_stopped_and_its_output_kept(hang):
    result = shell(f"echo begun; {hang}", BRIEF)
    assert (result.exceeded, result.stdout, result.interrupted) == ("time", "begun\n", False)


def test_time_spent_suspended_is_not_a_hang(tmp_path):
    pid = tmp_path / "pid"
    with ThreadPoolExecutor() as pool:
        result = pool.submit(shell, f"echo $$ > {pid}; kill -STOP $$", BRIEF)
        assert eventually(lambda: pid.exists() and pid.read_text())
        time.sleep(1)
        os.kill(int(pid.read_text()), signal.SIGCONT)
        assert result.result() == Completed(0, "", "", None)


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_a_starved_worker_thread_is_not_a_hang():
    core = min(os.sched_getaffinity(0))
    pin = f"import os; os.sched_setaffinity(0, [{core}])\n"
    starved = pin + (
        "import threading, time\n"
        "def work():\n"
        "    os.nice(19); end = time.monotonic() + 1\n"
        "    while time.monotonic() < end and time.process_time() < 0.2: pass\n"
        "threading.Thread(target=work).start()"
    )
    hog = pin + "import time\nwhile time.process_time() < 1: pass\n"
    both = f"import subprocess, sys; subprocess.run([sys.executable, '-S', '-c', {starved!r}])"
    with ThreadPoolExecutor() as pool:
        pool.submit(python, hog)
        assert python(both, Limits(cpu_seconds=0.5)).exceeded is None


def test_memory_is_what_is_resident():
    limits = Limits(memory_bytes=64 << 20)
    assert python("import time; b = b'x' * (99 << 20); time.sleep(9)", limits).exceeded == "memory"
    reserve = "import mmap, time; m = mmap.mmap(-1, 1 << 30); time.sleep(0.3)"
    assert python(reserve, limits).exceeded is None


@pytest.mark.parametrize("flood", ["while :; do echo y; done", "yes | head -c 2000"])
def test_a_flood_is_cut_to_the_limit(flood):
    result = shell(f"({flood}) >&2", Limits(output_bytes=1000))
    assert (result.exceeded, result.stderr) == ("output", "y\n" * 500)


@pytest.mark.parametrize("detach", ["", "os.setsid()"])
def test_descendants_end_after_a_normal_exit(detach):
    code = (
        "import os, time\n"
        "reader, writer = os.pipe()\n"
        f"if not (pid := os.fork()): {detach or 'pass'}; os.write(writer, b'x'); time.sleep(99)\n"
        "os.read(reader, 1); print(pid)"
    )
    pid = int(python(code).stdout)
    assert eventually(lambda: is_gone(pid))


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_the_caller(tmp_path, death):
    pid, temporary = tmp_path / "pid", tmp_path / "temporary"
    temporary.mkdir()
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from oracles.driver.process import execute, Limits\n"
        f"execute(['sh', '-c', 'cd /; sleep 99 & echo $! > {pid}; wait'], '', Limits(99))"
    )
    environment = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen([sys.executable, "-c", code], env=environment) as caller:
        assert eventually(lambda: pid.exists() and pid.read_text())
        time.sleep(0.2)
        caller.send_signal(death)
    assert eventually(lambda: is_gone(int(pid.read_text())))
    assert eventually(lambda: not any(temporary.iterdir()))


def test_the_command_is_out_of_the_terminals_reach():
    assert python("import os; print(os.getsid(0) == os.getpid())").stdout == "True\n"


@pytest.mark.parametrize("name", ["KILL", "TERM", "SEGV"])
def test_a_kill_from_outside_is_not_a_crash(name):
    result = shell(f"kill -{name} $$")
    assert result.interrupted == (name != "SEGV")
    assert result.interrupted == (parse_crash(result.returncode, result.stderr) is None)


def test_threads_do_not_mix_their_streams():
    inputs = [str(number) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: execute(["cat"], text).stdout, inputs)) == inputs


def test_works_without_linuxs_descriptors(monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert execute(["cat"], "x").stdout == "x"
    assert shell("sleep 99", BRIEF).exceeded == "time"


def test_a_binary_that_cannot_start(tmp_path):
    with pytest.raises(InputError, match=r"cannot start .*missing: No such file"):
        execute([str(tmp_path / "missing")], "")


def test_a_full_disk_is_not_blamed_on_the_compiler(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(InputError, match="No space left"):
        shell("kill -ABRT $$")


def test_a_scratch_folder_that_cannot_be_made(monkeypatch):
    def refuse(**_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tempfile, "mkdtemp", refuse)
    with pytest.raises(InputError, match="TMPDIR"):
        execute(["cat"], "")
