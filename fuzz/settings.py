"""Settings from `tosafuzz.toml` in the current folder, overridden by flags."""

import difflib
import os
import re
import shlex
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ir.errors import InputError

SETTINGS_FILE = Path("tosafuzz.toml")
ENGINES = ("random", "hypothesis", "atheris")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION_PART = r"([0-9]{1,9}(?:\.[0-9]+)?) ?([smhd]|$) ?"


@dataclass(frozen=True)
class Settings:
    corpus: Path = Path("findings")
    mlir_opt: tuple[str, ...] = ()
    time: float | None = None  # seconds
    cases: int | None = None
    seed: int | None = None
    jobs: int | None = None
    engine: str = "random"
    ops: tuple[str, ...] = ()
    passes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    lossy: tuple[str, ...] = ()
    baseline: str | None = None
    fail_on_new: bool = False
    scheduler: str | None = None
    seeds: tuple[Path, ...] = ()
    timeout: float = 2.0  # CPU seconds for a case
    memory: int = 2048  # MB for a compiler process


def load_settings(**flags: object) -> Settings:
    """Flags are named as the fields of `Settings`. One that is None was not given."""
    values = _read_file()
    for field, value in flags.items():
        if value is not None:
            key = field.replace("_", "-")
            values[field] = _parse(key, value, f"--{key}")
    return Settings(**values)


def _read_file() -> dict[str, Any]:
    try:
        table = tomllib.loads(SETTINGS_FILE.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"cannot read {SETTINGS_FILE}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{SETTINGS_FILE}: {error}") from error
    for key in table:
        if key not in _PARSERS:
            [nearest] = difflib.get_close_matches(key, _PARSERS, n=1, cutoff=0)
            raise InputError(f"{SETTINGS_FILE}: unknown key {key!r}; the nearest is {nearest!r}")
    return {
        key.replace("-", "_"): _parse(key, value, f"{SETTINGS_FILE}: {key}")
        for key, value in table.items()
    }


def _parse(key: str, value: object, where: str) -> object:
    try:
        return _PARSERS[key](value)
    except ValueError as expected:
        raise InputError(f"{where}: expected {expected}, not {value!r}") from None


def _duration(value: object) -> float:
    text = str(value).strip()
    if re.fullmatch(f"(?:{_DURATION_PART})+", text):
        parts = re.findall(_DURATION_PART, text)
        if seconds := sum(float(number) * _SECONDS[unit] for number, unit in parts):
            return seconds
    raise ValueError("a duration above zero, such as 90s, 10m or 2h")


def _whole_number(least: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        if type(value) is not int or value < least:
            raise ValueError(f"a whole number from {least} up")
        return value

    return parse


def _text(value: object) -> str:
    if not isinstance(value, str | Path) or not str(value).strip() or "\0" in str(value):
        raise ValueError("a name")
    return str(value)


def _path(value: object) -> Path:
    try:
        return Path(_text(value)).expanduser()
    except RuntimeError:
        raise ValueError("a path in a home folder that exists") from None


def _names(value: object) -> tuple[str, ...]:
    """One name, several with commas between them, or a list of either. A release is a number."""
    names = []
    for item in value if isinstance(value, list | tuple) else [value]:
        text = str(item) if type(item) is int else _text(item)
        is_path_with_comma = "," in text and os.access(_path(text), os.F_OK)
        names += [text] if is_path_with_comma else [name.strip() for name in text.split(",")]
    return tuple(dict.fromkeys(name for name in names if name))


def _flags(value: object) -> tuple[str, ...]:
    """A list, or one string that is split as a shell would split it."""
    try:
        return tuple(map(_text, value if isinstance(value, list) else shlex.split(_text(value))))
    except ValueError:
        raise ValueError('a list of flags, such as ["--cse", "--canonicalize"]') from None


def _engine(value: object) -> str:
    if value not in ENGINES:
        raise ValueError(f"one of {', '.join(ENGINES)}")
    return str(value)


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


_PARSERS: dict[str, Callable[[object], object]] = {
    "corpus": _path,
    "mlir-opt": _names,
    "time": _duration,
    "cases": _whole_number(1),
    "seed": _whole_number(0),
    "jobs": _whole_number(1),
    "engine": _engine,
    "ops": _names,
    "passes": lambda value: tuple(map(_text, value if isinstance(value, list) else [value])),
    "flags": _flags,
    "lossy": _names,
    "baseline": lambda value: str(value) if type(value) is int else _text(value),
    "fail-on-new": _switch,
    "scheduler": _text,
    "seeds": lambda value: tuple(map(_path, _names(value))),
    "timeout": _duration,
    "memory": _whole_number(1),
}
