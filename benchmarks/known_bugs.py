"""Triages known bugs, and counts those that a campaign's corpus has found again.

python benchmarks/known_bugs.py FOLDER --mlir-opt 22 [--corpus DIR]

FOLDER holds NAME.mlir files and an index.json that gives each one's name, kind, flags,
reproduces_on and passes_on. A bug is found again if its reduced case has the signature of a
finding that has been seen on the same operators.
"""

import argparse
import json
from pathlib import Path

from measuring import compiler_named

from corpus.records import Sighting
from corpus.store import Corpus
from fuzz.bug_reports import read_report
from fuzz.triage import triage
from fuzz.triggers import family_of
from oracles.kinds import Kind


def is_in(corpus: Corpus, sighting: Sighting) -> bool:
    """An input that breaks a structure rule has that missing check as its cause."""
    causes = {sighting.signature, sighting.alias}
    if sighting.kind is Kind.INVALID_OUTPUT:
        causes.add(f"{Kind.MISSING_CHECK} | {sighting.rule}")
    ops = {name for name in sighting.ops if family_of(name) != "shape"}
    return any(
        causes.intersection(finding.signatures) and ops <= set(finding.ops)
        for finding in corpus.findings()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mlir-opt", default="22")
    parser.add_argument("--corpus", type=Path)
    options = parser.parse_args()
    compiler = compiler_named(options.mlir_opt)
    release = str(compiler.spelling.release)
    agreed, found = [], []
    for bug in json.loads((options.folder / "index.json").read_bytes()):
        is_live = release in bug["reproduces_on"]
        if not is_live and release not in bug["passes_on"]:
            continue
        report = read_report(options.folder / f"{bug['name']}.mlir")
        sightings = triage(report, bug["flags"] or None, [compiler]).sightings
        kind = sightings[0].kind if sightings else "none"
        agreed.append((kind == bug["kind"]) == is_live)
        if not agreed[-1]:
            print(f"{bug['name']}: triage says {kind}")
        if is_live and options.corpus:
            found.append(bool(sightings) and is_in(Corpus.open(options.corpus), sightings[0]))
            if not found[-1]:
                print(f"{bug['name']}: not found again; {sightings and sightings[0].signature}")
    print(f"{compiler.label}: triage agrees on {sum(agreed)} of {len(agreed)}")
    if found:
        print(f"{compiler.label}: found again {sum(found)} of {len(found)}")


if __name__ == "__main__":
    main()
