import os
import shutil
import sys

import pytest

from benchmarks.planted import library_of
from ir.errors import InputError
from oracles.driver.build import changed_file, find_build
from oracles.driver.launchers import Launch, only_launches
from oracles.driver.locate import locate
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits

LAUNCHERS = {
    "exec": '#!/bin/sh\nexec {} "$@"\n',
    "child": '#!/bin/bash\nset -eu\n# A comment\n\n{} "$@"\n',
    "python": f"#!{sys.executable}\nimport subprocess, sys\n"
    "sys.exit(subprocess.call(['{}', *sys.argv[1:]]))\n",
    "logic": '#!/bin/sh\ncase "$*" in *--mine*) exit 3 ;; esac\nexec {} "$@"\n',
    "pipe": '#!/bin/sh\ncat | {} "$@"\n',
}


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("style", LAUNCHERS)
def test_a_repointed_launcher_is_another_build(mlir_opt, tmp_path, style):
    link = tmp_path / "current"
    launcher = script(tmp_path / "opt", LAUNCHERS[style].format(link))
    for release in (19, 22):
        link.unlink(missing_ok=True)
        link.symlink_to(mlir_opt(release))
        compiler = open_compiler(launcher, Limits())
        assert (compiler.spelling.release, compiler.tool) == (release, "mlir-opt")
        assert compiler.files[0] == mlir_opt(release)
    assert compiler.runner is not None
    is_kept = style in ("logic", "pipe")
    assert compiler.launch == Launch((str(launcher if is_kept else mlir_opt(22)),))


def test_what_a_launcher_adds_is_kept(mlir_opt, patched, tmp_path):
    library = library_of(patched())
    launcher = script(
        tmp_path / "opt",
        f"#!/bin/sh\nexport LD_LIBRARY_PATH={library.parent}\n"
        f'exec {mlir_opt(22)} --mlir-print-op-generic "$@"\n',
    )
    compiler = open_compiler(launcher, Limits())
    assert library in compiler.files
    assert compiler.launch.environment == {"LD_LIBRARY_PATH": str(library.parent)}
    assert compiler.run([], "").stdout.startswith('"builtin.module"')


@pytest.mark.parametrize(
    "body",
    [
        '[ -e /flag ] && exit 1\nexec opt "$@"',
        'exec opt "$@" 2>/dev/null',
        'opt "$@" || true',
        'opt "$@"\nexit 0',
        'FIRST=$1\nexec opt "$@"',
        'ulimit -s 100\nexec opt "$@"',
        "import os, sys\nif '--cse' in sys.argv: os.abort()\nos.execv('opt', sys.argv[1:])",
    ],
)
def test_a_launcher_that_may_do_more_is_not_left_out(body):
    assert not only_launches(f"#!/bin/sh\n{body}\n")


@pytest.mark.parametrize("tool", ["iree-opt", "tosa-opt"])
def test_pips_launchers_are_left_out(on_path, tool):
    compiler = open_compiler(locate(on_path(tool)), Limits())
    assert compiler.launch.argv == (str(compiler.files[0]),) != (str(compiler.path),)
    assert (compiler.tool, compiler.warnings) == (tool, ())


def test_one_byte_of_any_library_makes_a_new_build(mlir_opt, patched, tmp_path):
    binary = patched()
    assert find_build(binary).identity != find_build(mlir_opt(22)).identity
    assert find_build(binary).identity == find_build(patched()).identity

    # A library of another name, with the same build id, size and time as before.
    library = tmp_path / "libtransforms.so"
    shutil.copy(next(library_of(mlir_opt(22)).parent.glob("libmlir_float16_utils*")), library)
    launcher = script(tmp_path / "opt", f'#!/bin/sh\nLD_PRELOAD={library} exec {binary} "$@"\n')
    before, status = find_build(launcher), library.stat()
    assert changed_file(before.stamp) is None
    with library.open("r+b") as file:
        os.pwrite(file.fileno(), b"\1", status.st_size - 1)
    assert changed_file(before.stamp) == library
    os.utime(library, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert find_build(launcher).identity != before.identity


@pytest.mark.parametrize("style", ["exec", "python", "pipe"])
def test_a_binary_deleted_behind_a_launcher_is_an_error(patched, tmp_path, style):
    binary = patched()
    launcher = script(tmp_path / "opt", LAUNCHERS[style].format(binary))
    compiler = open_compiler(launcher, Limits())
    binary.unlink()
    with pytest.raises(InputError, match=f"{binary} was replaced or deleted"):
        compiler.run([], "")
    with pytest.raises(InputError, match=f"does not behave like mlir-opt: .*{binary}"):
        open_compiler(launcher, Limits())


def test_a_slow_start_is_not_remembered(mlir_opt, tmp_path):
    busy = tmp_path / "busy"
    wait = f"[ $# = 0 ] && [ -e {busy} ] && sleep 0.5"
    launcher = script(tmp_path / "opt", f'#!/bin/sh\n{wait}\nexec {mlir_opt(22)} "$@"\n')
    busy.touch()
    assert open_compiler(launcher, Limits(20)).limits.cpu_seconds >= 25
    busy.unlink()
    assert open_compiler(launcher, Limits(20)).limits.cpu_seconds == 20
