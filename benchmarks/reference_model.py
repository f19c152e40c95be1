"""Asks Arm's reference model about each wrong result in a corpus.

    python benchmarks/reference_model.py CORPUS FOLDER

FOLDER holds `tosa-opt` and `tosa_reference_model`, as `tosa_tools/bin` of PyPI's tosa-tools does.
They take only programs that conform to the spec. Exits with 1 if the model does not give what
tosafuzz expected.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from corpus.records import Reproducer
from corpus.store import Corpus
from fuzz.dedup.circumstances import program_text
from fuzz.dedup.order import in_order
from fuzz.reports.titles import title_of
from fuzz.triage.arguments import read_literal
from ir.parser import parse
from ir.printer import print_program
from ir.program import Program
from ir.spelling import lift
from oracles.kinds import Kind
from oracles.spec.interpreter import Result
from oracles.spec.target import Version

NUMPY_TYPES = {"i1": "bool", "i8": "int8", "i16": "int16", "i32": "int32", "f16": "f2", "f32": "f4"}
SERIALIZE = (
    f"--tosa-attach-target=specification_version={Version.DRAFT}",
    "--tosa-serialize=tosa-flatbuffer-filename=case.tosa",
)
DISAGREES = "DISAGREES"


def array(literal: str) -> np.ndarray:
    dense = read_literal(literal)
    return Result.of(dense).values.astype(NUMPY_TYPES[dense.type.element])


def run_model(
    program: Program, arguments: Sequence[np.ndarray], result_count: int, tools: Path
) -> list[np.ndarray]:
    """Raises CalledProcessError if a tool refuses the program."""
    with tempfile.TemporaryDirectory() as folder:
        return _run_in(Path(folder), program, arguments, result_count, tools)


def _run_in(
    folder: Path, program: Program, arguments: Sequence[np.ndarray], result_count: int, tools: Path
) -> list[np.ndarray]:
    (folder / "case.mlir").write_text(print_program(program).replace("@f(", "@main("))
    inputs = [f"TosaInput_{index}" for index in range(len(arguments))]
    outputs = [f"TosaOutput_{index}" for index in range(result_count)]
    for name, argument in zip(inputs, arguments, strict=True):
        np.save(folder / name, argument)
    test = {"tosa_file": "case.tosa", "ifm_name": inputs, "ofm_name": outputs}
    test |= {f"{side}_file": [f"{n}.npy" for n in test[f"{side}_name"]] for side in ("ifm", "ofm")}
    (folder / "test.json").write_text(json.dumps(test))
    for tool, *flags in (
        ["tosa-opt", "case.mlir", *SERIALIZE],
        ["tosa_reference_model", "--test_desc", "./test.json"],
    ):
        # With no PATH, the model does not start a debugger when it fails.
        command = [tools / tool, *flags]
        subprocess.run(command, cwd=folder, env={"PATH": ""}, check=True, capture_output=True)
    return [np.load(folder / f"{name}.npy") for name in outputs]


def verdict(reproducer: Reproducer, tools: Path) -> str:
    if not reproducer.difference:
        return "not taken"
    try:
        arguments = list(map(array, reproducer.difference.inputs))
        expected = list(map(array, reproducer.difference.expected))
        results = run_model(lift(parse(program_text(reproducer))), arguments, len(expected), tools)
    except (subprocess.CalledProcessError, KeyError, FileNotFoundError):
        return "not taken"
    pairs = zip(results, expected, strict=True)
    agrees = all(
        np.allclose(theirs, ours, 1e-5 * (ours.dtype.kind == "f"), 0, True)
        for theirs, ours in pairs
    )
    return "confirmed" if agrees else DISAGREES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tools", type=Path)
    arguments = parser.parse_args()
    verdicts = []
    for finding in in_order(Corpus.open(arguments.corpus).findings()):
        if finding.reproducer.kind is Kind.WRONG_RESULT:
            verdicts.append(verdict(finding.reproducer, arguments.tools.resolve()))
            print(f"{finding.id}  {verdicts[-1]:<9}  {title_of(finding.reproducer)}")
    return int(DISAGREES in verdicts)


if __name__ == "__main__":
    raise SystemExit(main())
