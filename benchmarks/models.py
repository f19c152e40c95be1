"""Times `triage` and `reduce` on networks of MobileNetV2's size, with bugs of release 22 in them.

python benchmarks/models.py [triage] [scaling] [reduce] [--limit SECONDS]

`reduce` runs mlir-reduce and shrinkray too, where they are installed, for up to --limit seconds.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from measuring import TOSAFUZZ, compiler_named, use_one_core
from mobilenet import STAGES, fold_bug, illegal_operator, lowering_bug, mobilenet

PIPELINE = "--tosa-to-linalg-pipeline"
ERROR = "failed to legalize operation 'tosa.custom'"


class Cost(NamedTuple):
    stdout: str
    seconds: float  # of CPU, with its children's
    megabytes: int  # the peak of its largest process
    status: int


def cost_of(*argv: object) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        quiet = subprocess.DEVNULL
        child = subprocess.Popen(list(map(str, argv)), stdin=quiet, stdout=output, stderr=quiet)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        return Cost(output.read(), seconds, usage.ru_maxrss >> 10, child.returncode)


def operators_in(text: str) -> int:
    return len(re.findall(r'= "?tosa\.(?!const)', text.partition("// The rest")[0]))


def triage(label: str, model: str, flag: str, folder: Path) -> Cost:
    (file := folder / "model.mlir").write_text(model)
    corpus = tempfile.mkdtemp(dir=folder)
    cost = cost_of(
        TOSAFUZZ, "triage", file, "--mlir-opt", 22, "--corpus", corpus, "--json", "--", flag
    )
    found = json.loads(cost.stdout)
    said = f"{len(found['unchecked'])} unchecked"
    if found["kind"] != "none":
        said = f"{operators_in(Path(found['case']).read_text())} left, {found['ops']}"
    print(
        f"{label}: {operators_in(model)} operators, {len(model) >> 10} KB: {found['kind']}, {said};"
        f" {cost.seconds:.1f} s, {cost.megabytes} MB"
    )
    return cost


def time_triage(folder: Path) -> None:
    for element in ("f32", "i8"):
        for label, weights, bug, flag in [
            ("fold bug", "resource", fold_bug, "--canonicalize"),
            ("lowering bug", "inline", lowering_bug, PIPELINE),
            ("lowering bug, elided", "elided", lowering_bug, PIPELINE),
            ("no bug", "inline", None, PIPELINE),
        ]:
            triage(f"{element} {label}", mobilenet(element, weights, bug), flag, folder)


def time_scaling(folder: Path) -> None:
    """The later stages of the network, once and then ten times over."""
    one, ten = (
        triage(f"{n}x", mobilenet("f32", side=56, stages=STAGES[3:5], repeats=n), PIPELINE, folder)
        for n in (1, 10)
    )
    slower, larger = ten.seconds / one.seconds, ten.megabytes / one.megabytes
    print(f"{slower:.1f}x the time, {larger:.1f}x the memory")


def time_reduce(folder: Path, limit: int) -> None:
    model, compiler = mobilenet("i8", "inline", illegal_operator), compiler_named("22").files[0]
    file, test = folder / "model.mlir", folder / "interesting.sh"
    test.write_text(f'#!/bin/sh\n{compiler} {PIPELINE} "$1" 2>&1 | grep -q "{ERROR}"\n')
    inverted = folder / "inverted.sh"  # To mlir-reduce, a status other than 0 is interesting.
    inverted.write_text(f'#!/bin/sh\n! {test} "$1"\n')
    test.chmod(0o755)
    inverted.chmod(0o755)
    tools = {
        "tosafuzz": [
            TOSAFUZZ,
            "reduce",
            file,
            "--mlir-opt",
            22,
            "--error",
            ERROR,
            "-o",
            file,
            "--",
            PIPELINE,
        ],
        "mlir-reduce": [
            compiler.with_name("mlir-reduce"),
            file,
            f"--reduction-tree=traversal-mode=0 test={inverted}",
            "-o",
            folder / "out.mlir",
        ],
        "shrinkray": ["shrinkray", "--ui=basic", "--parallelism=1", "--no-history", test, file],
    }
    for name, argv in tools.items():
        if not shutil.which(str(argv[0])):
            print(f"{name}: not installed")
            continue
        file.write_text(model)
        cost = cost_of("timeout", f"--signal={signal.SIGINT}", "--kill-after=3", limit, *argv)
        written = folder / "out.mlir" if name == "mlir-reduce" else file
        left = written.read_text(errors="replace") if written.exists() else model
        ending = {0: "done", 124: "stopped"}.get(cost.status, f"status {cost.status}")
        print(
            f"{name}: {operators_in(model)} operators to {operators_in(left)},"
            f" {len(model):,} bytes to {len(left):,}; {ending} after {cost.seconds:.1f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["triage", "scaling", "reduce"])
    parser.add_argument("--limit", type=int, default=30)
    options = parser.parse_args()
    use_one_core()
    with tempfile.TemporaryDirectory() as name:
        if "triage" in options.parts:
            time_triage(Path(name))
        if "scaling" in options.parts:
            time_scaling(Path(name))
        if "reduce" in options.parts:
            time_reduce(Path(name), options.limit)


if __name__ == "__main__":
    main()
