from types import SimpleNamespace

import pytest
import rattler

from ir.errors import InputError
from oracles.driver import fetch
from oracles.driver.locate import Runner, find_runner, locate
from oracles.driver.process import execute


def make(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(0o755)
    return path


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """An empty PATH folder and an empty cache."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(fetch, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path


@pytest.fixture
def channel(machine, monkeypatch):
    """Stands in for conda-forge, so that the tests need no network."""
    state = SimpleNamespace(installs=[], failure=None)

    async def solve(channels, specs, **_):
        if specs == ["mlir 99.*"]:
            raise RuntimeError("Cannot solve the request because of:\n└─ mlir needs __glibc >=9.")
        names = (SimpleNamespace(normalized=name) for name in ("mlir", "llvmdev"))
        return [SimpleNamespace(name=name, version="21.1.8", size=1 << 20) for name in names]

    async def install(records, prefix, **_):
        state.installs.append([record.name.normalized for record in records])
        for name in ("bin/mlir-opt", "bin/mlir-tblgen", "lib/a.so.1", "lib/a.a", "include/a.h"):
            make(prefix / name)
        if state.failure:
            raise state.failure

    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)
    return state


def test_the_default_order(machine):
    for name in ("cache/21/bin/mlir-opt", "bin/mlir-opt-9", "bin/mlir-opt-19", "bin/mlir-opt"):
        preferred = make(machine / name)
        assert locate(None) == preferred


def test_a_release_a_command_or_a_path(machine, monkeypatch):
    cached, command = make(machine / "cache/19/bin/mlir-opt"), make(machine / "bin/my-opt")
    monkeypatch.chdir(cached.parent)
    assert [locate(x) for x in ("19", "my-opt", "./mlir-opt")] == [cached, command, cached]
    installed = make(machine / "bin/mlir-opt-19")
    assert locate("19") == installed


def test_wrong_requests(machine):
    (machine / "notes").touch()
    for request, message in [
        (machine, "is a folder"),
        (machine / "notes", "not executable"),
        ("nothing", "no compiler at 'nothing'"),
        (9, "too old"),
    ]:
        with pytest.raises(InputError, match=message):
            locate(str(request))


def test_fetches_once_and_keeps_only_what_runs(machine, channel):
    messages = []
    binary = locate(None, messages.append)
    assert locate("21", messages.append) == fetch.fetch(21) == binary
    assert channel.installs == [["mlir"]]
    assert len(messages) == 1 and "21.1.8" in messages[0]
    kept = {path.name for path in (machine / "cache").rglob("*") if path.is_file()}
    assert kept - {"lock"} == {"mlir-opt", "a.so.1"}


def test_a_failed_fetch_leaves_nothing(machine, channel):
    with pytest.raises(InputError, match=r"'mlir 99\.\*' .* of: mlir needs __glibc >=9\. Install"):
        locate("99")
    channel.failure = RuntimeError("connection reset")
    with pytest.raises(InputError, match="connection reset"):
        locate("21")
    assert not list((machine / "cache").glob("*/*"))


def test_a_runner_needs_its_library(tmp_path):
    binary, runner = make(tmp_path / "bin/mlir-opt"), make(tmp_path / "bin/mlir-cpu-runner")
    assert find_runner(binary) is None
    library = make(tmp_path / "lib/libmlir_c_runner_utils.so.19.1")
    (tmp_path / "link").symlink_to(binary)
    assert find_runner(tmp_path / "link") == Runner(runner, (library,))
    runner.unlink()
    assert find_runner(binary) is None


@pytest.mark.parametrize("release", [17, 20, 21, 22])
def test_real_runners_run(mlir_opt, release):
    runner = find_runner(mlir_opt(release))
    libraries = ",".join(map(str, runner.libraries))
    program = """llvm.func @printNewline()
    llvm.func @main() {
      llvm.call @printNewline() : () -> ()
      llvm.return
    }"""
    argv = [str(runner.path), "--entry-point-result=void", f"--shared-libs={libraries}"]
    assert execute(argv, program).stdout == "\n"
