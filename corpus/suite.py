"""The suite on disk: programs that cover the compiler, each with its outcome on the last build.

Each line of builds has a folder. A run that adds or changes entries writes them to a file of its
own, where they override those of earlier files. So two branches of a corpus merge.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec

from corpus.codec import damaged
from corpus.folders import slug
from corpus.records import now, short_id
from corpus.states import nearest_line
from corpus.store import Corpus
from oracles.driver.passes import Pipeline, parse_pipeline
from oracles.kinds import Kind

MOST_BYTES = 8 << 20
_MOST_FILES = 60
_HEADER = "// suite: "
_SEPARATOR = "// -----\n"


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    passes: str = ""  # as inside `--pass-pipeline=builtin.module(...)`
    flags: tuple[str, ...] = ()
    inputs: dict[str, str] = {}  # a `dense<...> : type` literal for each argument
    lossy: tuple[str, ...] = ()  # the passes that the user has declared so
    under_test: tuple[str, ...] = ()  # as in `Case`
    feature: int = 0  # a hash of what it was kept for; 0 if that was new blocks
    outcome: str = ""  # how the compiler ended, with a hash of what it printed; empty if not known
    failure: Kind | None = None  # what an oracle made of that
    checked: bool = False  # it was accepted and passed every oracle, with its results compared
    text: str = ""  # empty once the entry is dropped

    @property
    def pipeline(self) -> Pipeline:
        return _pipeline(self.passes, self.lossy)


@lru_cache(maxsize=4096)
def _pipeline(text: str, lossy: tuple[str, ...]) -> Pipeline:
    return tuple(replace(step, lossy=step.name in lossy) for step in parse_pipeline(text) or ())


class SuiteFolder:
    def __init__(self, corpus: Corpus, line: str) -> None:
        self._corpus = corpus
        self._path = corpus.path / "suite" / re.sub(r"[^\w. -]", "_", line).replace(" ", "@")
        self._files: list[Path] = []  # those of this line that were read

    def read(self) -> dict[str, Entry]:
        """Oldest first. A new version of a tool starts from the suite of the one before it."""
        lines = {each.name.replace("@", " "): each for each in self._path.parent.glob("*")}
        nearest = nearest_line(self._path.name.replace("@", " "), lines)
        if nearest is None:
            return {}
        with self._corpus.journal.locked():
            files = sorted(lines[nearest].glob("*.mlir"))
            entries = {entry.id: entry for file in files for entry in _read_file(file)}
        self._files = files if lines[nearest] == self._path else []
        return {id: entry for id, entry in entries.items() if entry.text}

    def write(self, entries: Mapping[str, Entry], changed: Collection[str]) -> bool:
        """Whether the suite was too large, and lost its oldest entries."""
        text = "".join(_as_text(entry) for id, entry in entries.items() if id in changed)
        size = len(text) + sum(file.stat().st_size for file in self._files if file.exists())
        starts_over = not self._files or len(self._files) >= _MOST_FILES or size > MOST_BYTES
        is_pruned = False
        if starts_over and (changed or not self._files):
            live = [entry for entry in entries.values() if entry.text]
            kept = _pruned(live)
            text, is_pruned = "".join(map(_as_text, kept)), len(kept) < len(live)
        if text:
            with self._corpus.journal.locked():
                name = f"{slug(now())}-{short_id(text)}.mlir"
                self._corpus.journal.commit({self._path / name: text})
                for file in self._files if starts_over else ():
                    file.unlink(missing_ok=True)
        return is_pruned


def _pruned(entries: list[Entry]) -> list[Entry]:
    """Blocks come and go with the code, and a later run finds again those that are still there."""
    size = sum(len(_as_text(entry)) for entry in entries)
    if size <= MOST_BYTES * 7 // 8:
        return entries
    dropped = set()
    for entry in sorted(entries, key=lambda entry: bool(entry.feature)):
        if size > MOST_BYTES * 3 // 4:
            size -= len(_as_text(entry))
            dropped.add(entry.id)
    return [entry for entry in entries if entry.id not in dropped]


def _as_text(entry: Entry) -> str:
    """A chunk of a split file, which mlir-opt can read."""
    header = msgspec.json.encode(msgspec.structs.replace(entry, text="")).decode()
    return f"{_HEADER}{header}\n{entry.text}{_SEPARATOR}"


def _read_file(path: Path) -> Iterable[Entry]:
    decoder = msgspec.json.Decoder(Entry)
    content = path.read_text(encoding="utf-8", errors="replace")
    for chunk in filter(str.strip, re.split(f"^{_SEPARATOR}", content, flags=re.M)):
        header, _, text = chunk.partition("\n")
        try:
            yield msgspec.structs.replace(decoder.decode(header.removeprefix(_HEADER)), text=text)
        except msgspec.MsgspecError as error:
            raise damaged(str(path), error) from error
