"""Triages known bugs, and counts those that a campaign's corpus has found again.

python benchmarks/known_bugs.py FOLDER --mlir-opt 22 [--corpus DIR]

FOLDER holds programs and an index.json that gives each one's name (or file), kind, flags,
reproduces_on and passes_on. A bug is found again if its reduced case has the signature of a
finding, or is in the group of one that shares an operator with it.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measuring import compiler_named

from corpus.records import Reproducer
from corpus.store import Corpus
from fuzz.dedup.groups import group_of
from fuzz.triage.inputs import read_report
from fuzz.triage.reproduce import triage
from oracles.driver.compiler import Compiler


class Bug(NamedTuple):
    name: str
    kind: str
    is_live: bool  # on this release
    reproducer: Reproducer | None  # what triage made of it


def triaged(folder: Path, compiler: Compiler) -> Iterator[Bug]:
    release = str(compiler.spelling.release)
    for bug in json.loads((folder / "index.json").read_bytes()):
        if release in bug["reproduces_on"] + bug.get("passes_on", []):
            name = bug.get("file") or f"{bug['name']}.mlir"
            report = read_report(folder / name)
            reproducers = triage(report, bug["flags"] or None, [compiler]).reproducers
            is_live = release in bug["reproduces_on"]
            kind = "none" if bug["kind"] == "valid" else bug["kind"]
            yield Bug(name, kind, is_live, next(iter(reproducers), None))


def is_in(corpus: Corpus, reproducer: Reproducer) -> bool:
    group = group_of(reproducer)
    return bool(corpus.owner(reproducer.signature)) or any(
        group_of(finding.reproducer) == group and not set(reproducer.ops).isdisjoint(finding.ops)
        for finding in corpus.findings()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--corpus", type=Path)
    options = parser.parse_args()
    compiler = compiler_named(options.mlir_opt)
    agreed, found = [], []
    for name, kind, is_live, reproducer in triaged(options.folder, compiler):
        said = reproducer.kind if reproducer else "none"
        agreed.append((said == kind) == is_live)
        if not agreed[-1] or said not in (kind, "none"):
            print(f"{name}: triage says {said}")
        if is_live and options.corpus:
            found.append(reproducer is not None and is_in(Corpus.open(options.corpus), reproducer))
            if not found[-1]:
                print(f"{name}: not found again; {reproducer and reproducer.signature}")
    print(f"{compiler.label}: triage agrees on {sum(agreed)} of {len(agreed)}")
    if found:
        print(f"{compiler.label}: found again {sum(found)} of {len(found)}")


if __name__ == "__main__":
    main()
