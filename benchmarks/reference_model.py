"""Asks Arm's reference model about each wrong result in a corpus.

    python benchmarks/reference_model.py CORPUS FOLDER

FOLDER holds `tosa-translate` and `tosa_reference_model`, from PyPI's tosa-tools. They take only
programs that conform to the spec. Exits with 1 if the model does not give what tosafuzz expected.
"""

import argparse
import json
import subprocess
import tempfile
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
from ir.spelling import lift
from oracles.kinds import Kind
from oracles.spec.interpreter import Result

NUMPY_TYPES = {"i1": "bool", "i8": "int8", "i16": "int16", "i32": "int32", "f16": "f2", "f32": "f4"}
DISAGREES = "DISAGREES"


def array(literal: str) -> np.ndarray:
    dense = read_literal(literal)
    return Result.of(dense).values.astype(NUMPY_TYPES[dense.type.element])


def reference_results(reproducer: Reproducer, tools: Path, folder: Path) -> list[np.ndarray]:
    assert reproducer.difference
    program = print_program(lift(parse(program_text(reproducer)))).replace("@f(", "@main(")
    (folder / "case.mlir").write_text(program)
    inputs = [f"TosaInput_{index}" for index in range(len(reproducer.difference.inputs))]
    outputs = [f"TosaOutput_{index}" for index in range(len(reproducer.difference.expected))]
    for name, literal in zip(inputs, reproducer.difference.inputs, strict=True):
        np.save(folder / name, array(literal))
    test = {"tosa_file": "case.tosa", "ifm_name": inputs, "ofm_name": outputs}
    test |= {f"{side}_file": [f"{n}.npy" for n in test[f"{side}_name"]] for side in ("ifm", "ofm")}
    (folder / "test.json").write_text(json.dumps(test))
    for tool, *arguments in (
        ["tosa-translate", "--serialize", "case.mlir", "-o", "case.tosa"],
        ["tosa_reference_model", "--test_desc", "./test.json"],
    ):
        subprocess.run([tools / tool, *arguments], cwd=folder, check=True, capture_output=True)
    return [np.load(folder / f"{name}.npy") for name in outputs]


def verdict(reproducer: Reproducer, tools: Path) -> str:
    if not reproducer.difference:
        return "not taken"
    try:
        with tempfile.TemporaryDirectory() as folder:
            results = reference_results(reproducer, tools, Path(folder))
        expected = list(map(array, reproducer.difference.expected))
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
