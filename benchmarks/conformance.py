"""Holds the verifier and the interpreter to labelled programs and to upstream's tests.

    python benchmarks/conformance.py FOLDER [--mlir-opt PATH]

FOLDER holds truth/verdicts.jsonl, truth/values.jsonl and upstream/RELEASE/*.mlir.
"""

import argparse
import json
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ir.attributes import Dense
from ir.chunks import split_chunks
from ir.errors import InputError
from ir.parser import parse
from ir.printer import print_type
from ir.program import Program
from ir.spelling import NEWEST, lift, written_for
from oracles.spec.folding import verify_with_constants
from oracles.spec.interpreter import EvaluationError, Result, evaluate, first_difference
from oracles.spec.rules import Layer
from oracles.spec.target import Version, widest
from oracles.spec.verifier import Verdict, verify, version_for


def cases(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def rules_in(verdict: Verdict) -> str:
    found = [f"{each.op.name} [{each.rule.id}] {each.message}" for each in verdict.violations]
    return "; ".join(found or verdict.unknown)


def checked(written: Program) -> Verdict:
    """As `tosafuzz check` judges it with no options."""
    program, release = lift(written), written_for(written) or NEWEST
    return verify_with_constants(program, widest(version_for(program, release), release))


def verdict_fault(case: dict[str, Any]) -> str | None:
    verdict = checked(parse(case["mlir"]))
    if verdict.answer == ("valid" if case["valid"] else "invalid"):
        return None
    return f"{verdict.answer} {rules_in(verdict)}"


def value_fault(case: dict[str, Any]) -> str | None:
    """The labels are one legal answer, so they must lie within the interpreter's bounds."""
    results = evaluate(lift(parse(case["mlir"])), version=Version.V1_0)
    types = [print_type(result.type) for result in results]
    if types != [label["type"] for label in case["expected"]]:
        return f"the results are {types}"
    labels = []
    for result, label in zip(results, case["expected"], strict=True):
        values = map(float if result.is_float else int, label["values"])
        labels.append(Result.of(Dense(result.type, tuple(values))))
    return first_difference(results, labels)


def grade(folder: Path) -> int:
    """Prints each disagreement with a label, and returns how many there are."""
    wrong = 0
    for name, find_fault in ("verdicts", verdict_fault), ("values", value_fault):
        labelled, agreed = cases(folder / "truth" / f"{name}.jsonl"), 0
        for case in labelled:
            try:
                fault = find_fault(case)
            except (InputError, EvaluationError) as error:
                fault = f"{type(error).__name__}: {error}"
            if fault:
                print(f"  {case['id']}: {fault}")
            else:
                agreed += 1
        print(f"{name}: {agreed} of {len(labelled)} agree")
        wrong += len(labelled) - agreed
    return wrong


def is_read_by(mlir_opt: Path, text: str) -> bool:
    run = subprocess.run([mlir_opt], input=text, text=True, capture_output=True, check=False)
    return run.returncode == 0


def outcomes(path: Path, mlir_opt: Path | None) -> Iterator[tuple[str, str | None]]:
    """What became of each chunk of a test file, with the details if it is an exception."""
    release = int(path.parent.name) if path.parent.name.isdigit() else NEWEST
    for line, text in split_chunks(path.read_text()):
        where = f"{path.parent.name}/{path.name}:{line}"
        try:
            program = lift(parse(text, str(path), line))
        except InputError as error:
            if "expected-error" in text:
                yield "invalid, does not parse", None
            elif mlir_opt and not is_read_by(mlir_opt, text):
                yield "mlir-opt cannot read it either", None
            else:
                yield "NOT PARSED", str(error)
            continue
        verdict = verify(program, widest(Version.of(release), release))
        faults = [each for each in verdict.violations if each.rule.layer is Layer.STRUCTURE]
        if "expected-error" not in text and faults:
            yield "STRUCTURE FAULT", f"{where}: {rules_in(Verdict(tuple(faults), ()))}"
        elif "expected-error" not in text:
            yield "valid, no structure fault", None
        elif verdict.answer == "valid":
            expected = text.partition("expected-error")[2].partition("{{")[2].partition("}}")[0]
            yield "ACCEPTED", f"{where}: {expected}"
        else:
            yield ("invalid, rejected" if verdict.violations else "invalid, unknown"), None


def answer(text: str) -> str:
    try:
        program = parse(text)
    except InputError:
        return "not read"
    return checked(program).answer if program.ops else "empty"


def survey(folder: Path, mlir_opt: Path | None) -> None:
    for path in sorted(folder.glob("upstream/*/*.mlir")):
        counts: Counter[str] = Counter()
        for outcome, details in outcomes(path, mlir_opt):
            counts[outcome] += 1
            if details:
                print(f"  {outcome} {details}")
        totals = "; ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
        print(f"{path.parent.name}/{path.name}: {totals}")
    for release in sorted(folder.glob("upstream/*/")):
        texts = [
            text for path in release.glob("*.mlir") for _, text in split_chunks(path.read_text())
        ]
        counts = Counter(map(answer, texts))
        totals = ", ".join(f"{count} {what}" for what, count in counts.most_common())
        print(f"check on {release.name}: {totals}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mlir-opt", type=Path, help="excuses the chunks that it cannot read")
    options = parser.parse_args()
    try:
        wrong = grade(options.folder)
        survey(options.folder, options.mlir_opt)
    except OSError as error:
        parser.error(str(error))
    return 1 if wrong else 0


if __name__ == "__main__":
    raise SystemExit(main())
