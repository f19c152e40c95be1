"""The corpus: plain files with no index, so that two corpora merge by copying."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from corpus import format1, states
from corpus.codec import dump_json, read_record
from corpus.folders import (
    CASE,
    changed_files,
    finding_folders,
    folder_name,
    read_finding,
    slug,
    vacant,
)
from corpus.history import History
from corpus.journal import Journal, as_input_error
from corpus.merging import choose_variant, head_of, with_variants
from corpus.records import (
    DiagnosticCase,
    Finding,
    Reproducer,
    RunSummary,
    State,
    Status,
    now,
    short_id,
)
from ir.errors import InputError

FORMAT = 2
_MARKER = "corpus.json"
_GITIGNORE = "/cache/\n/.lock\n/.stamp\n/.staging/\n/report.html\n/junit.xml\n"


@dataclass(frozen=True)
class _Marker:
    tosafuzz_corpus_format: int


class Corpus:
    """Any number of processes may use one corpus at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = Journal(path)
        self._writable = os.access(path, os.W_OK)
        self._folders: dict[str, Path] = {}
        self._records: dict[str, Finding] = {}  # as they are on disk
        self._owners: dict[str, list[str]] = defaultdict(list)  # ids, by signature
        self._variants: dict[str, list[str]] = defaultdict(list)  # ids, by their head's
        self._history = History(())
        self._is_current = False  # whether the files are in today's format
        # The stamp changes with every record, which tells other processes to read them again.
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
            _format_of(path)
        corpus = cls(path)
        if create:
            with corpus._writing():
                pass
        return corpus

    # Findings

    def findings(self) -> list[Finding]:
        """Regressions first, then by severity. A merged finding is among its head's variants."""
        self._stamp = None  # Git and users change files without leaving a stamp.
        with self._reading():
            heads = [self._view(id) for id in self._records if head_of(id, self._records) == id]
        return sorted(
            heads, key=lambda f: (not states.is_regression(f), f.reproducer.kind.severity, f.id)
        )

    def every_finding(self) -> list[Finding]:
        """Each in its own state, whether it is merged or not."""
        with self._reading():
            return [self._history.applied_to(record) for record in self._records.values()]

    def get(self, id_or_prefix: str) -> Finding:
        with self._reading():
            return self._view(self._resolve(id_or_prefix))

    def owner(self, signature: str) -> Finding | None:
        """The finding that was recorded with this signature."""
        with self._reading():
            return self._view(min(self._owners[signature])) if self._owners[signature] else None

    def head(self, id: str) -> Finding:
        """The finding itself, or the one that it is merged into."""
        with self._reading():
            return self._view(head_of(self._resolve(id), self._records))

    def case_path(self, finding: Finding) -> Path:
        if finding.id not in self._folders:
            self.get(finding.id)
        return self._folders[finding.id] / CASE

    def record(
        self, reproducer: Reproducer, known_as: str | None = None, last_good: str = ""
    ) -> tuple[Finding, bool]:
        """The finding with the reproducer's signature, and whether it is a new one.

        `known_as` is the id of a finding that has this signature on the reproducer's build.
        `last_good` names an earlier build that passed the case.
        """
        with self._writing():
            ids = [known_as] if known_as else self._owners[reproducer.signature]
            if not all(id in self._folders and self._folders[id].exists() for id in ids):
                self._scan()  # The user has deleted or renamed a folder.
                ids = [id for id in ids if id in self._folders]
            if not ids:
                finding = self._first_finding(reproducer, last_good)
                self._save(vacant(self.path / folder_name(finding)), finding)
                return self._view(finding.id), finding.state is State.NEW
            # Format 1 could split one signature by operator.
            id = min(ids, key=lambda id: self._rank_as_owner(id, reproducer))
            self._change(id, lambda old: _seen_again(old, reproducer))
            return self._view(id), False

    def update(self, id: str, change: Callable[[Finding], Finding]) -> Finding:
        """Applies `change` to one finding, without its variants, with other processes kept out."""
        with self._writing():
            id = self._resolve(id)
            self._change(id, change)
            return self._view(id)

    def mark(self, id: str, state: State, note: str) -> Finding:
        """Muting leaves the variants' own states alone, for when they are split off."""
        with self._writing():
            id = self._resolve(id)
            for each in [id, *(() if state is State.MUTED else self._variants[id])]:
                self._change(each, lambda old: states.marked(old, state, note))
            return self._view(id)

    def merge(self, keep_id: str, other_id: str) -> Finding:
        """Shows one finding as a variant of another, until `split` undoes it."""
        with self._writing():
            keep, other = head_of(self._resolve(keep_id), self._records), self._resolve(other_id)
            if keep == other:
                raise InputError(f"cannot merge {keep} with itself")
            self._change(other, lambda old: replace(old, merged_into=keep))
            self._scan()
            return self._view(keep)

    def split(self, id: str, op_or_variant: str) -> Finding:
        with self._writing():
            variant = choose_variant(self._view(self._resolve(id)), op_or_variant)
            self._change(variant.id, lambda old: replace(old, merged_into=""))
            self._scan()
            return self._view(variant.id)

    # Diagnostics and runs. Their files are never changed, so two branches cannot conflict.

    def add_diagnostic(self, case: DiagnosticCase) -> None:
        name = f"{slug(case.op)}-{short_id(dump_json(case))}.json"
        path = self.path / "diagnostics" / slug(case.compiler) / name
        with self.journal.locked():
            self.journal.commit({path: dump_json(case)})

    def diagnostics(self) -> list[DiagnosticCase]:
        """The smallest case for each key and compiler."""
        cases = [read_record(DiagnosticCase, p) for p in self.path.glob("diagnostics/*/*.json")]
        cases.sort(key=lambda case: (len(case.text), case.text), reverse=True)
        smallest = {(case.compiler, case.op, case.key): case for case in cases}
        return [smallest[key] for key in sorted(smallest)]

    def add_run(self, run: RunSummary) -> None:
        text = dump_json(run)
        start = slug(run.started)
        with self._writing():
            # The number orders runs that start at the same moment.
            number = len(list(self.path.glob(f"runs/{start}-*.json")))
            self._commit({self.path / "runs" / f"{start}-{number:03}-{short_id(text)}.json": text})
            self._history = History(self.runs())

    def runs(self) -> list[RunSummary]:
        """Oldest first."""
        return [read_record(RunSummary, path) for path in sorted(self.path.glob("runs/*.json"))]

    # The records in memory. Everything below needs the lock.

    @contextmanager
    def _reading(self) -> Iterator[None]:
        lock = self.journal.locked() if self._writable else nullcontext()
        with as_input_error(f"read the corpus {self.path}"), lock:
            if self._stamp != self._read_stamp():
                self._scan()
            yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self.journal.locked():
            if self._stamp != self._read_stamp():
                self._scan()
            if not self._is_current:
                self._migrate()
            yield

    def _migrate(self) -> None:
        """Writes a new or older corpus in today's format, whole or not at all."""
        files = {self.path / _MARKER: dump_json(_Marker(FORMAT))}
        if not (self.path / _MARKER).exists() and not (self.path / ".gitignore").exists():
            files[self.path / ".gitignore"] = _GITIGNORE
        for id, record in self._records.items():
            files |= changed_files(self._folders[id], record, record)
        self._commit(files)
        self._is_current = True

    def _read_stamp(self) -> bytes:
        return self._stamp_file.read_bytes() if self._stamp_file.exists() else b""

    def _scan(self) -> None:
        self._stamp, self._folders, self._records = None, {}, {}
        self._is_current = _format_of(self.path) == FORMAT
        self._history = History(self.runs())
        self._owners.clear()
        self._variants.clear()
        found: dict[Path, Finding] = {}
        for folder in finding_folders(self.path):
            found[folder] = read_finding(folder, found.get(folder.parent.parent))
        # Copying one corpus over another can bring a second folder for an id. What a user has
        # said about the finding counts first, and then its age.
        for folder, finding in sorted(found.items(), key=lambda item: _rank_as_copy(item[1])):
            if finding.id not in self._records:
                self._index(folder, finding)
        for id in sorted(self._records):
            if (head := head_of(id, self._records)) != id:
                self._variants[head].append(id)
        self._stamp = self._read_stamp()

    def _index(self, folder: Path, finding: Finding) -> None:
        self._folders[finding.id], self._records[finding.id] = folder, finding
        if finding.id not in self._owners[finding.reproducer.signature]:
            self._owners[finding.reproducer.signature].append(finding.id)

    def _resolve(self, prefix: str) -> str:
        if prefix in self._records:
            return prefix
        matches = sorted(id for id in self._records if prefix and id.startswith(prefix))
        if not matches:
            raise InputError(f"no finding '{prefix}' in {self.path}; see `tosafuzz list`")
        if len(matches) > 1:
            raise InputError(
                f"'{prefix}' begins {len(matches)} ids, such as {matches[0]} and {matches[1]}"
            )
        return matches[0]

    def _view(self, id: str) -> Finding:
        head, *variants = (
            self._history.applied_to(self._records[each]) for each in (id, *self._variants[id])
        )
        return with_variants(head, variants)

    def _rank_as_owner(self, id: str, reproducer: Reproducer) -> tuple[bool, bool, str]:
        ops = self._records[id].reproducer.ops
        return ops != reproducer.ops, id != short_id(reproducer.signature), id

    def _first_finding(self, reproducer: Reproducer, last_good: str) -> Finding:
        wholes = (f for f in self._records.values() if f.former and f.state is not State.FIXED)
        parents = (f for f in wholes if not last_good and format1.was_part_of(reproducer, f))
        whole = next(parents, None)
        return Finding(
            id=short_id(reproducer.signature),
            reproducer=reproducer,
            state=format1.inherited(whole) if whole else State.NEW,
            first_seen=now(),
            last_seen=now(),
            count=1,
            note=whole.note if whole else "",
            lines={reproducer.compiler: State.KNOWN},
            regression=bool(last_good),
            last_good=last_good,
            on_last_build=Status.PASSES if last_good else None,
        )

    def _change(self, id: str, change: Callable[[Finding], Finding]) -> None:
        record = self._records[id]
        before = self._history.applied_to(record)
        if (after := change(before)) != before:
            own = replace(after, id=id, count=record.count, last_seen=record.last_seen)
            self._save(self._folders[id], own, record)

    def _save(self, folder: Path, finding: Finding, before: Finding | None = None) -> None:
        self._commit(changed_files(folder, finding, before if folder.exists() else None))
        self._index(folder, finding)

    def _commit(self, files: Mapping[Path, str]) -> None:
        stamp = os.urandom(8).hex()
        self.journal.commit({**files, self._stamp_file: stamp})
        self._stamp = stamp.encode()


def _seen_again(finding: Finding, reproducer: Reproducer) -> Finding:
    """If the finding's own case passes by now, the new one takes its place."""
    line = reproducer.compiler
    if states.state_on(finding, line) is State.FIXED:
        finding = replace(finding, reproducer=reproducer)
    return states.after_failing(finding, line)


def _rank_as_copy(finding: Finding) -> tuple[bool, bool, str]:
    is_annotated = bool(finding.marked or finding.note)
    return not finding.merged_into, not is_annotated, finding.first_seen


def _format_of(path: Path) -> int | None:
    # Listed before the marker is looked for, as another process may be creating the corpus.
    occupied = any(not entry.name.startswith(".") for entry in path.iterdir())
    if (path / _MARKER).exists():
        found = read_record(_Marker, path / _MARKER).tosafuzz_corpus_format
        if found > FORMAT:
            raise InputError(
                f"{path}: the corpus has format {found}, and this tosafuzz reads up to {FORMAT}; "
                "upgrade tosafuzz"
            )
        return found
    if occupied and not any(path.glob("*/finding.json")):
        raise InputError(f"{path}: holds other things and is no corpus; name a new or empty folder")
    return None
