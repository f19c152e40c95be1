"""Plants bugs in copies of Debian's mlir-opt 22, and tells which of them a corpus reports.

python benchmarks/planted.py BUGS.json make FOLDER
python benchmarks/planted.py BUGS.json judge CORPUS BUILD

BUGS.json is a list. At each bug's `offset` in libMLIR, the bytes `old` become `new`, and its
`witness` under its `flags` shows it. Bugs with one `build` number share a copy. `make` writes
FOLDER/BUILD/bin/mlir-opt for each number, and for "none", a rebuild with no change. A bug counts as
reported if some new finding's case behaves differently with that bug alone than with none.
"""

import argparse
import hashlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
from elftools.elf.elffile import ELFFile

from corpus.records import Reproducer
from corpus.store import Corpus
from oracles.driver.addresses import fixed_addresses
from oracles.driver.block_map import block_map
from oracles.driver.locate import find_runner, libraries_beside, locate
from oracles.driver.outcomes import errors
from oracles.driver.process import Limits, execute

UNCHANGED = "none"
NEW_STATES = ("new", "regressed")
_NOTE_HEADER_BYTES = 16  # three words, and "GNU"


class Patch(msgspec.Struct, frozen=True):
    offset: int
    old: str  # in hexadecimal
    new: str


class Bug(Patch, frozen=True):
    build: int
    kind: str
    flags: tuple[str, ...]
    witness: str


def read_bugs(file: Path) -> list[Bug]:
    return msgspec.json.decode(file.read_bytes(), type=list[Bug])


def library_of(mlir_opt: Path) -> Path:
    return libraries_beside(mlir_opt, "libMLIR")[0]


def patched_copy(mlir_opt: Path, folder: Path, patches: Sequence[Patch]) -> Path:
    """A copy of a build with a shared libMLIR. It has a new build id, as a rebuild would."""
    for name in ("bin", "lib"):
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir(parents=True)
    binary = Path(shutil.copy(mlir_opt, folder / "bin/mlir-opt"))
    library = Path(shutil.copy(library_of(mlir_opt), folder / "lib"))
    if runner := find_runner(mlir_opt):
        (folder / "bin" / runner.path.name).symlink_to(runner.path)
        for shared in runner.libraries:
            (folder / "lib" / shared.name).symlink_to(shared)
    with library.open("rb") as file:
        note = ELFFile(file).get_section_by_name(".note.gnu.build-id")
        old_id = note.data()[_NOTE_HEADER_BYTES:]
    new_id = hashlib.shake_256(old_id + repr(patches).encode()).hexdigest(len(old_id))
    for patch in (*patches, Patch(note["sh_offset"] + _NOTE_HEADER_BYTES, old_id.hex(), new_id)):
        _apply(library, patch)
    return binary


def _apply(library: Path, patch: Patch) -> None:
    with library.open("r+b") as file:
        file.seek(patch.offset)
        if file.read(len(patch.old) // 2).hex() != patch.old:
            raise ValueError(f"{library.name} is another build than the one that the patch is for")
        file.seek(patch.offset)
        file.write(bytes.fromhex(patch.new))


def make_builds(mlir_opt: Path, bugs: Sequence[Bug], folder: Path) -> dict[str, Path]:
    names = [*dict.fromkeys(str(bug.build) for bug in bugs), UNCHANGED]
    return {name: patched_copy(mlir_opt, folder / name, bugs_in(name, bugs)) for name in names}


def bugs_in(build: str, bugs: Sequence[Bug]) -> list[Bug]:
    return [bug for bug in bugs if str(bug.build) == build]


def reports(
    mlir_opt: Path, bugs: Sequence[Bug], cases: dict[str, Reproducer]
) -> dict[Bug, list[str]]:
    """For each bug, the ids of the cases that report it."""
    with tempfile.TemporaryDirectory() as scratch:
        binary = patched_copy(mlir_opt, Path(scratch), ())
        usual = {id: _behaviour(binary, case) for id, case in cases.items()}

        def differs(id: str) -> bool:
            return _behaviour(binary, cases[id]) != usual[id]

        steady = [id for id in cases if not differs(id)]
        found = {}
        for bug in bugs:
            with _planted(library_of(binary), bug):
                found[bug] = list(filter(differs, steady))
        return found


@contextmanager
def _planted(library: Path, patch: Patch) -> Iterator[None]:
    _apply(library, patch)
    yield
    _apply(library, Patch(patch.offset, patch.new, patch.old))


def _behaviour(binary: Path, case: Reproducer) -> list[object]:
    """What it does with the case, and then with its own output."""
    seen: list[object] = []
    text, flags = case.case, case.flags
    while text and len(seen) < 2:
        with fixed_addresses():
            done = execute([str(binary), "--mlir-disable-threading", *flags], text, Limits(2))
        seen.append(done.exceeded or (done.returncode, done.stdout, list(errors(done.stderr))))
        text, flags = done.stdout, ()
    return seen


def new_cases(corpus: Path) -> dict[str, Reproducer]:
    findings = Corpus.open(corpus).findings()
    return {finding.id: finding.reproducer for finding in findings if finding.state in NEW_STATES}


def print_reports(mlir_opt: Path, found: dict[Bug, list[str]]) -> None:
    blocks = block_map([library_of(mlir_opt)])
    for bug, ids in found.items():
        block = int(np.searchsorted(blocks.files[0].offsets, bug.offset, "right")) - 1
        verdict = f"caught by {' '.join(ids[:3])}" if ids else "MISSED"
        print(f"  {bug.kind} at {bug.offset}, {blocks.function_of(block).name[:100]}: {verdict}")
        if not ids:
            lines = (" ".join(("mlir-opt", *bug.flags)), *bug.witness.strip().split("\n"))
            print("\n".join(f"      {line[:200]}" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bugs", type=Path)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("make").add_argument("folder", type=Path)
    judge = commands.add_parser("judge")
    judge.add_argument("corpus", type=Path)
    judge.add_argument("build")
    options = parser.parse_args()
    mlir_opt, bugs = locate("22"), read_bugs(options.bugs)
    if options.command == "make":
        print(*make_builds(mlir_opt, bugs, options.folder).values(), sep="\n")
    else:
        found = reports(mlir_opt, bugs_in(options.build, bugs), new_cases(options.corpus))
        print_reports(mlir_opt, found)
        print(f"{sum(map(bool, found.values()))} of {len(found)} reported")


if __name__ == "__main__":
    main()
