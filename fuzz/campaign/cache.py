"""What a campaign leaves for the next one, in the corpus's cache. It only saves time."""

from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from corpus.folders import slug
from corpus.journal import as_input_error, replace_file
from corpus.records import Reproducer, Status, short_id
from corpus.store import Corpus
from corpus.suite import Entry
from fuzz.campaign.reach import Reach
from fuzz.dedup.avoidance import Prediction
from fuzz.dedup.known import Fingerprint, Suppression
from oracles.driver.compiler import Compiler

T = TypeVar("T")

# Traits are bit masks, whose meaning may change with the release of tosafuzz.
_FORMAT = version("tosafuzz")
_BUILDS_KEPT = 8


class Answer(NamedTuple):
    """What a build does with a finding's case."""

    status: Status
    fingerprint: Fingerprint | None = None  # if it shows the finding's own bug


def answer_key(reproducer: Reproducer) -> str:
    return short_id(reproducer.case, *reproducer.flags)


@dataclass
class BuildCache:
    answers: dict[str, Answer] = field(default_factory=dict)  # by `answer_key`
    suppressions: tuple[Suppression, ...] = ()
    reach: Reach | None = None  # of the suite, once all of it has run on this build


@dataclass
class LineCache:
    """What still holds on the next build of the same tool and version."""

    build: str = ""
    avoidance: list[tuple[Prediction, int]] = field(default_factory=list)
    unreduced: list[Entry] = field(default_factory=list)


class Cache:
    def __init__(self, corpus: Corpus) -> None:
        self._folder = corpus.path / "cache"

    def load(self, compiler: Compiler) -> tuple[BuildCache, LineCache]:
        build, line = self._paths(compiler)
        return _read(build, BuildCache), _read(line, LineCache)

    def save(self, compiler: Compiler, build: BuildCache, line: LineCache) -> None:
        for path, value in zip(self._paths(compiler), (build, line), strict=True):
            with as_input_error(f"write {path}"):
                path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, msgspec.msgpack.encode(value))
        with suppress(OSError):  # Another run may be clearing up too.
            builds = sorted(self._folder.glob("builds/*"), key=lambda path: -path.stat().st_mtime)
            for old in builds[_BUILDS_KEPT:]:
                old.unlink()

    def engine_inputs(self, engine: str) -> Path:
        folder = self._folder / "inputs" / engine
        with as_input_error(f"write {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _paths(self, compiler: Compiler) -> tuple[Path, Path]:
        return (
            self._folder / "builds" / f"{compiler.identity}-{_FORMAT}.msgpack",
            self._folder / "lines" / f"{slug(compiler.label)}-{_FORMAT}.msgpack",
        )


def _read(path: Path, kind: type[T]) -> T:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=kind)
    return kind()
