"""The corpus: plain files with no index, so that two corpora merge by copying."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from corpus import grouping
from corpus.codec import dump_json, read_record
from corpus.folders import (
    CASE,
    VARIANTS,
    changed_files,
    finding_folders,
    folder_name,
    read_finding,
    slug,
    vacant,
)
from corpus.grouping import ANY_OPS, Route, exact_route, short_id
from corpus.journal import Journal, as_input_error
from corpus.records import DiagnosticCase, Finding, Reproducer, RunSummary, State, now
from corpus.variants import absorb, choose_variant, new_variant, variants_in
from ir.errors import InputError

FORMAT = 1
_MARKER = "corpus.json"
_GITIGNORE = "/cache/\n/.lock\n/.stamp\n/.staging/\n/report.html\n/junit.xml\n"


@dataclass(frozen=True)
class _Marker:
    tosafuzz_corpus_format: int


class Corpus:
    """Any number of processes may use one corpus at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._journal = Journal(path)
        self._writable = os.access(path, os.W_OK)
        self._folders: dict[str, Path] = {}
        self._owners: dict[Route, str] = {}
        # The stamp changes whenever the two maps above do, which tells other processes to rescan.
        self._stamp_file = path / ".stamp"
        self._stamp: bytes | None = None

    @classmethod
    def open(cls, path: Path, create: bool = False) -> "Corpus":
        """`create` is for writers: it makes the folder if need be, and checks that it can write."""
        with as_input_error(f"open the corpus {path}"):
            if path.exists() and not path.is_dir():
                raise InputError(f"{path}: a corpus is a folder, and this is a file")
            if create:
                path.mkdir(parents=True, exist_ok=True)
            elif not path.exists():
                raise InputError(
                    f"{path}: no corpus here; `tosafuzz run` makes one, and --corpus names another"
                )
            _check_format(path)
        corpus = cls(path)
        if create:
            with corpus._journal.locked():
                files = {
                    path / _MARKER: dump_json(asdict(_Marker(FORMAT))),
                    path / ".gitignore": _GITIGNORE,
                }
                if not (path / _MARKER).exists():
                    corpus._journal.commit({p: t for p, t in files.items() if not p.exists()})
                corpus._scan()
        return corpus

    # Findings

    def findings(self) -> list[Finding]:
        """Regressions first, then by severity, then by id."""
        with self._reading():
            return sorted(self._scan(), key=grouping.reading_order)

    def get(self, id_or_prefix: str) -> Finding:
        with self._reading():
            return self._load(id_or_prefix)[1]

    def case_path(self, finding: Finding) -> Path:
        if finding.id not in self._folders:
            self.get(finding.id)
        return self._folders[finding.id] / CASE

    def record(self, reproducer: Reproducer) -> tuple[Finding, bool]:
        """The finding that `reproducer` belongs to, and whether it is a new one."""
        with self._journal.locked():
            self._refresh()
            owner = self._owner(exact_route(reproducer)) or self._owner(
                (reproducer.signature, ANY_OPS)
            )
            by_alias = owner is None and reproducer.alias is not None
            owner = self._owner((reproducer.alias or "", ANY_OPS)) if by_alias else owner
            if owner is None:
                finding = grouping.first_finding(reproducer, now())
                folder = vacant(self.path / folder_name(finding))
                self._regroup(changed_files(folder, finding))
                self._index(folder, finding)
                return finding, True
            folder, before = self._load(owner)
            finding = grouping.seen_again(before, reproducer, now())
            if by_alias:
                finding = replace(finding, signatures=(*finding.signatures, reproducer.signature))
            if (by_alias or before.state is State.NEW) and grouping.is_better(reproducer, before):
                finding = replace(finding, reproducer=reproducer)
            spare = before.reproducer if finding.reproducer is reproducer else reproducer
            self._save(folder, finding, before, new_variant(folder, finding, spare))
            return finding, False

    def count(self, hits: Mapping[str, int]) -> None:
        """Adds hits by signature. Those of an unknown signature are dropped."""
        with self._journal.locked():
            self._refresh()
            for signature, more in hits.items():
                if more and (owner := self._owner((signature, ANY_OPS))):
                    folder, before = self._load(owner)
                    finding = replace(before, count=before.count + more, last_seen=now())
                    self._journal.commit(changed_files(folder, finding, before))

    def update(self, id: str, change: Callable[[Finding], Finding]) -> Finding:
        """Applies `change` to the finding as it is on disk, with other processes kept out.

        A case that it replaces is kept as a variant.
        """
        with self._journal.locked():
            folder, before = self._load(id)
            finding = replace(change(before), id=before.id)
            if finding != before:
                self._save(folder, finding, before, new_variant(folder, finding, before.reproducer))
            return finding

    def merge(self, keep_id: str, other_id: str) -> Finding:
        """Makes two findings one. The other becomes a variant, which `split` can bring back."""
        with self._journal.locked():
            (folder, keep), (other_folder, other) = self._load(keep_id), self._load(other_id)
            if keep.id == other.id:
                raise InputError(f"cannot merge {keep.id} with itself")
            finding = grouping.joined(keep, other)
            self._regroup(changed_files(folder, finding, keep), absorb(folder, other_folder))
            self._unindex(other)
            del self._folders[other.id]
            self._index(folder, finding)
            return finding

    def variants(self, id: str) -> list[Finding]:
        """The findings that `split` can make out of this one."""
        with self._reading():
            return list(variants_in(*self._load(id)).values())

    def variant_cases(self, finding: Finding) -> dict[Path, Finding]:
        """Each variant, by the path of its case."""
        folder = self.case_path(finding).parent
        if not (folder / VARIANTS).is_dir():
            return {}
        with self._reading():
            found = variants_in(*self._load(finding.id))
        return {path / CASE: variant for path, variant in found.items()}

    def split(self, id: str, op_or_variant: str) -> Finding:
        """Makes a finding of the variant that has this operator, or this id."""
        with self._journal.locked():
            folder, group = self._load(id)
            variants = variants_in(folder, group)
            source = choose_variant(group, variants, op_or_variant)
            variant = variants.pop(source)
            remainder, finding = grouping.parted(group, variant, list(variants.values()))
            target = vacant(self.path / source.name)
            followers = [
                (path, target / VARIANTS / path.name)
                for path, other in variants.items()
                if not grouping.takes(remainder, other.reproducer)
            ]
            self._regroup(
                changed_files(folder, remainder, group) | changed_files(target, finding, variant),
                [(source, target), *followers],
            )
            self._scan()
            return finding

    # Diagnostics and runs

    def add_diagnostic(self, case: DiagnosticCase) -> None:
        """Keeps the smallest case for each key and compiler."""
        name = f"{slug(case.op)}-{short_id(case.key, case.compiler)}.json"
        path = self.path / "diagnostics" / slug(case.compiler) / name
        with self._journal.locked():
            if not path.exists() or _size(case) < _size(read_record(DiagnosticCase, path)):
                self._journal.commit({path: dump_json(asdict(case))})

    def diagnostics(self) -> list[DiagnosticCase]:
        paths = self.path.glob("diagnostics/*/*.json")
        cases = [read_record(DiagnosticCase, path) for path in paths]
        return sorted(cases, key=lambda case: (case.compiler, case.op, case.key))

    def add_run(self, run: RunSummary) -> None:
        text = dump_json(asdict(run))
        start = slug(run.started)
        with self._journal.locked():
            # The number orders runs that start within one second.
            number = len(list(self.path.glob(f"runs/{start}-*.json")))
            name = f"{start}-{number:03}-{short_id(text)}.json"
            self._journal.commit({self.path / "runs" / name: text})

    def runs(self) -> list[RunSummary]:
        """Oldest first."""
        return [read_record(RunSummary, path) for path in sorted(self.path.glob("runs/*.json"))]

    # The cache, which may be deleted at any time

    def load_notes(self, name: str) -> object | None:
        try:
            notes: object = json.loads(self._cached("notes", name, ".json").read_bytes())
        except (OSError, ValueError):
            return None
        return notes

    def save_notes(self, name: str, json_value: object) -> None:
        with self._journal.locked():
            self._journal.commit({self._cached("notes", name, ".json"): json.dumps(json_value)})

    def engine_inputs(self, name: str) -> Path:
        folder = self._cached("inputs", name)
        with self._journal.locked():
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _cached(self, section: str, name: str, suffix: str = "") -> Path:
        return self.path / "cache" / section / f"{slug(name)}-{short_id(name)}{suffix}"

    # The index in memory. Everything below needs the lock.

    @contextmanager
    def _reading(self) -> Iterator[None]:
        lock = self._journal.locked() if self._writable else nullcontext()
        with as_input_error(f"read the corpus {self.path}"), lock:
            yield

    def _owner(self, route: Route) -> str | None:
        if route in self._owners and not self._folders[self._owners[route]].exists():
            self._scan()  # the user has deleted or renamed the folder
        return self._owners.get(route)

    def _load(self, id_or_prefix: str) -> tuple[Path, Finding]:
        self._refresh()
        if id_or_prefix in self._folders:
            matches = [id_or_prefix]
        else:
            matches = [id for id in self._folders if id_or_prefix and id.startswith(id_or_prefix)]
        if not matches:
            raise InputError(f"no finding '{id_or_prefix}' in {self.path}; see `tosafuzz list`")
        if len(matches) > 1:
            raise InputError(
                f"'{id_or_prefix}' begins {len(matches)} ids, such as {matches[0]} and {matches[1]}"
            )
        folder = self._folders[matches[0]]
        return folder, read_finding(folder)

    def _read_stamp(self) -> bytes:
        return self._stamp_file.read_bytes() if self._stamp_file.exists() else b""

    def _refresh(self) -> None:
        if self._stamp != self._read_stamp():
            self._scan()

    def _scan(self) -> list[Finding]:
        self._stamp, self._folders, self._owners = None, {}, {}
        findings: dict[str, Finding] = {}
        for folder in finding_folders(self.path):
            finding = read_finding(folder)
            if finding.id in findings:
                finding = self._fold_copy(findings[finding.id], finding, folder)
            findings[finding.id] = finding
            self._index(self._folders.get(finding.id, folder), finding)
        self._stamp = self._read_stamp()
        return list(findings.values())

    def _fold_copy(self, first: Finding, copy: Finding, copy_folder: Path) -> Finding:
        """Joins a finding that was copied in under another name. The two may share their hits."""
        finding = replace(grouping.joined(first, copy), count=max(first.count, copy.count))
        if self._writable:
            folder = self._folders[first.id]
            self._regroup(changed_files(folder, finding, first), absorb(folder, copy_folder))
        return finding

    def _save(
        self, folder: Path, finding: Finding, before: Finding, variant: dict[Path, str]
    ) -> None:
        files = changed_files(folder, finding, before) | variant
        if grouping.routes(finding) == grouping.routes(before):
            self._journal.commit(files)
        else:
            self._regroup(files)
            self._unindex(before)
        if folder_name(finding) != folder_name(before):
            target = vacant(self.path / folder_name(finding))
            self._regroup({}, [(folder, target)])
            folder = target
        self._index(folder, finding)

    def _index(self, folder: Path, finding: Finding) -> None:
        self._folders[finding.id] = folder
        for route in grouping.routes(finding):
            self._owners.setdefault(route, finding.id)

    def _unindex(self, finding: Finding) -> None:
        for route in grouping.routes(finding):
            if self._owners.get(route) == finding.id:
                del self._owners[route]

    def _regroup(self, files: Mapping[Path, str], moves: Sequence[tuple[Path, Path]] = ()) -> None:
        """Commits a change to the routes, with a new stamp."""
        stamp = os.urandom(8).hex()
        self._journal.commit({**files, self._stamp_file: stamp}, moves)
        self._stamp = stamp.encode()


def _check_format(path: Path) -> None:
    # Listed before the marker is looked for, as another process may be creating the corpus.
    occupied = any(not entry.name.startswith(".") for entry in path.iterdir())
    if (path / _MARKER).exists():
        found = read_record(_Marker, path / _MARKER).tosafuzz_corpus_format
        if found > FORMAT:
            raise InputError(
                f"{path}: the corpus has format {found}, and this tosafuzz reads up to {FORMAT}; "
                "upgrade tosafuzz"
            )
    elif occupied and not any(path.glob("*/finding.json")):
        raise InputError(f"{path}: holds other things and is no corpus; name a new or empty folder")


def _size(case: DiagnosticCase) -> tuple[int, str]:
    return len(case.text), case.text
