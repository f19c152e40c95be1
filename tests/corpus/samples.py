"""Records to test with, and a way to run the command."""

import subprocess
import sys
from dataclasses import replace

from corpus.records import DiagnosticCase, Reproducer, RunSummary
from oracles.kinds import Kind

COMMAND = [sys.executable, "-c", "from fuzz.cli import main; main()"]
HOSTILE = (
    "</pre><script>document.title='owned'</script>\x1b[2J\x00\u202e]]> ``` | [a](b) <img src=x>"
)


def tosafuzz(*arguments, cwd):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def reproducer(signature="SIGFPE in verify", op="tosa.reshape", **changes):
    case = f'// RUN: mlir-opt %s --canonicalize\n"{op}"() : () -> ()\n'
    plain = Reproducer(
        kind=Kind.CRASH,
        signature=signature,
        title=signature,
        ops=(op,),
        rule=None,
        pass_name="canonicalize",
        flags=("--canonicalize",),
        case=case,
        original=f"// before reduction\n{case}",
        output="Stack dump:\n#0 verify\n",
        compiler="22.1.8",
        compiler_identity="abc",
    )
    return replace(plain, **changes)


def diagnostic(message="'tosa.abs' op needs 2 things", op="tosa.abs", **changes):
    text = f'func.func @f() {{\n  "{op}"() : () -> ()\n  return\n}}\n'
    return replace(
        DiagnosticCase(message, op, None, message, (), text, 2, "22.1.8", "a"), **changes
    )


def run_summary(**changes):
    plain = RunSummary(
        started="2026-03-01T02:00:00+00:00",
        seconds=60.0,
        seed=1,
        cases=1000,
        compilers=("22.1.8",),
        new=(),
        fixed=(),
        regressed=(),
        operators={"tosa.reshape": 900, "tosa.fft2d": 0},
        rules={"reshape.count": 30},
        passes={"canonicalize": 500},
    )
    return replace(plain, **changes)
