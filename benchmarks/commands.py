"""Times each command on a small and a large input, against what a user could run instead.

python benchmarks/commands.py [--mlir-opt 22] [--corpus DIR]
"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from measuring import TOSAFUZZ, compiler_named, timed, use_one_core

from corpus.records import Finding
from corpus.store import Corpus
from fuzz.compilers import scope_for
from fuzz.triage.case_file import stored_case
from generators.builder import Builder
from generators.choices import seeded
from generators.graph import begin, extend
from ir.edit import fresh_names, rewrite, values_in
from ir.printer import print_program
from ir.program import Program, Value, function
from oracles.driver.compiler import Compiler
from oracles.kinds import Kind
from oracles.meaning import functions_of

# Operators that every pass takes, so that the buried bug is the only one.
_HARMLESS = ("abs", "ceil", "floor", "exp", "tanh", "sigmoid", "maximum", "minimum", "sin", "cos")


def best(*argv: object, repeat: int = 5) -> float:
    return min(timed(*argv).seconds for _ in range(repeat))


def chain(length: int) -> str:
    type = "tensor<4xf32>"
    lines = [f"%{n + 1} = tosa.abs %{n} : ({type}) -> {type}" for n in range(length)]
    start = f'%0 = "tosa.const"() {{values = dense<1.0> : {type}}} : () -> {type}'
    return "\n".join(
        [f"func.func @main() -> {type} {{", start, *lines, f"return %{length} : {type}", "}"]
    )


def buried(finding: Finding, compiler: Compiler, length: int, seed: int) -> str:
    """The finding's case in the middle of a valid graph."""
    b = Builder(seeded(seed), scope_for([compiler], _HARMLESS), 0, off_spec_forms=False)
    results = [b.tensor((4, 8), "f32")]
    while len(b.ops) < length:
        results.append(extend(b, b.choices.pick(results[-3:])) if len(b.ops) % 50 else begin(b))
    used = {value for op in b.ops for value in op.operands}
    host = function("f", tuple(b.arguments), tuple(b.ops), ())
    case = stored_case(finding.reproducer, compiler)
    assert case is not None
    bug, names = functions_of(case.program)[0], fresh_names(host)
    body = rewrite(bug, {v.name: Value(next(names), v.type) for v in values_in((bug,))}).regions[0]
    ops = (*b.ops[: length // 2], *body.ops[:-1], *b.ops[length // 2 :])
    returned = (*(value for value in results[1:] if value not in used), *body.ops[-1].operands)
    return print_program(Program((function("f", (*b.arguments, *body.arguments), ops, returned),)))


def spec_commands(compiler: Compiler, folder: Path) -> None:
    files = {length: folder / f"chain{length}.mlir" for length in (1, 10_000, 100_000)}
    for length, file in files.items():
        file.write_text(chain(length))
    python, small = (
        best(sys.executable, "-c", "pass", repeat=20),
        best(TOSAFUZZ, "check", files[1], repeat=20),
    )
    print(f"check, one operator: {small / python:.1f}x `python -c pass` ({small:.2f} s)")
    for command in ("check", "eval"):
        times = [best(TOSAFUZZ, command, file, repeat=2) for file in files.values()]
        print(
            f"{command}, 1 / 10,000 / 100,000 operators:", " / ".join(f"{t:.2f} s" for t in times)
        )
    flags = ("--seed", 1, "--mlir-opt", compiler.path)
    one, many = (timed(TOSAFUZZ, "generate", "--valid", "--count", n, *flags) for n in (1, 10_000))
    print(f"generate, 1 / 10,000 programs: {one.seconds:.2f} s / {many.seconds:.2f} s")
    (cases := folder / "cases.mlir").write_text(many.stdout)
    ours, theirs = (
        timed(TOSAFUZZ, "check", cases),
        timed(compiler.path, "--split-input-file", cases),
    )
    print(
        f"check, 10,000 cases: {ours.seconds / theirs.seconds:.2f}x `mlir-opt --split-input-file`"
    )


def triage(compiler: Compiler, corpus: Corpus, folder: Path) -> None:
    start = best(compiler.path, "/dev/null", repeat=20)
    kinds = (Kind.CRASH, Kind.INVALID_OUTPUT, Kind.WRONG_RESULT, Kind.MISSING_CHECK)
    simple = [
        finding
        for finding in corpus.findings()
        if "variable" not in finding.reproducer.case
        and "bufferize" not in str(finding.reproducer.flags)
    ]
    groups = [[f for f in simple if f.reproducer.kind is kind] for kind in kinds]
    chosen = [*groups[0][:4], *groups[1][:3], *groups[2][:2], *groups[3][:1]]
    for seed, finding in enumerate(chosen):
        cells = []
        for length in (200, 2000) if seed % 3 == 0 else (200,):
            (file := folder / "buried.mlir").write_text(buried(finding, compiler, length, seed))
            flags = (
                "--mlir-opt",
                compiler.path,
                "--corpus",
                folder / f"triage{seed}-{length}",
                "--json",
            )
            run = timed(TOSAFUZZ, "triage", file, *flags, "--", *finding.reproducer.flags)
            found = json.loads(run.stdout)
            text = Path(found["case"]).read_text() if "case" in found else ""
            left = sum(
                " = " in line and "const" not in line and line[0] == " "
                for line in text.split("\n")
            )
            same = (
                "same bug"
                if found.get("signature") == finding.reproducer.signature
                else found["kind"]
            )
            cells.append(
                f"{length} to {left} operators in {run.seconds / start:.0f} starts ({same})"
            )
        print(
            f"triage, {finding.reproducer.kind} of {finding.reproducer.ops[0]}: {'; '.join(cells)}"
        )


def corpus_commands(compiler: Compiler, source: Corpus, folder: Path) -> None:
    findings = source.findings()
    for count in (1000, 10_000):
        corpus = Corpus.open(folder / f"corpus{count}", create=True)
        for number in range(count):
            reproducer = findings[number % len(findings)].reproducer
            last, _ = corpus.record(
                replace(reproducer, signature=f"{reproducer.signature} {number}")
            )
        commands = (["list"], ["report"], ["show", last.id], ["mark", last.id, "known"])
        times = [timed(TOSAFUZZ, *command, "--corpus", corpus.path).seconds for command in commands]
        print(
            f"{count:,} findings:",
            ", ".join(f"{c[0]} {t:.1f} s" for c, t in zip(commands, times, strict=True)),
        )
    flags = ("--corpus", source.path, "--mlir-opt", compiler.path)
    export = timed(TOSAFUZZ, "export", "--to", folder / "invalid.mlir", *flags)
    replay = timed(TOSAFUZZ, "replay", *flags)
    print(f"{len(findings)} findings: export {export.seconds:.1f} s, replay {replay.seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--corpus", type=Path, default=Path("corpus/regressions/22"))
    options = parser.parse_args()
    use_one_core()
    compiler = compiler_named(options.mlir_opt)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        corpus = Corpus.open(shutil.copytree(options.corpus, folder / "source"))
        spec_commands(compiler, folder)
        triage(compiler, corpus, folder)
        corpus_commands(compiler, corpus, folder)


if __name__ == "__main__":
    main()
