"""Read MLIR as users have it: a test, a reproducer, or a bug report pasted from the web."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fuzz.triage.pasted import Pasted, Skipped, find_mlir, tidy
from fuzz.triage.run_lines import Command, find_commands, given_command
from ir.errors import InputError

MAX_BYTES = 64 << 20
SUFFIXES = (".mlir", ".mlirbc", ".txt", ".md")

_BYTECODE_MAGIC = b"ML\xefR"

_METADATA = re.compile(r"^[ \t]*\{-#", re.M)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_REPRODUCER = re.compile(rf'(,\s*)?\bmlir_reproducer\s*:\s*\{{((?:{_STRING}|[^"{{}}])*+)\}}(\s*,)?')
_EMPTY_METADATA = re.compile(r"\{-#\s*external_resources\s*:\s*\{\s*\}\s*#-\}")


@dataclass(frozen=True)
class BugReport:
    path: Path
    text: str | None  # None for bytecode
    bytecode: bytes | None
    commands: tuple[Command, ...]  # untrusted
    skipped: tuple[Skipped, ...] = ()


def read_mlir(path: Path) -> Pasted | bytes:
    """Bytecode as it is, or else the MLIR in the text. `-` is stdin."""
    content = _read_bytes(path)
    return content if content.startswith(_BYTECODE_MAGIC) else find_mlir(_decode(content, path))


def read_report(path: Path) -> BugReport:
    content = _read_bytes(path)
    if content.startswith(_BYTECODE_MAGIC):
        if b"mlir_reproducer" in content:
            raise _unread_reproducer(path)
        return BugReport(path, None, content, ())
    document = _decode(content, path)
    pasted = find_mlir(document)
    text, reproducers = _take_reproducers(pasted.mlir, path)
    commands = find_commands(document, str(path))
    if reproducers:
        commands = tuple(c for c in commands if not _runs_reproducer(c))
    return BugReport(path, text, None, (*reproducers, *commands), pasted.skipped)


def _runs_reproducer(command: Command) -> bool:
    return any(word.lstrip("-") == "run-reproducer" for word in command.stages[0].arguments)


def report_files(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by the reports at any depth in it."""
    files = []
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (Path's raises where it may not look)
            files.append(path)
            continue
        found = sorted(f for f in path.rglob("*") if f.suffix.lower() in SUFFIXES and f.is_file())
        if not found:
            raise InputError(f"{path}: holds no {', '.join(SUFFIXES)} files")
        files.extend(found)
    return list(dict.fromkeys(files))


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"{path}: is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        if str(path) == "-":
            content = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif path.stat().st_size > MAX_BYTES:
            raise too_large
        else:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)  # A pipe has no size to ask for.
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise too_large
    return content


def _decode(content: bytes, path: Path) -> str:
    try:
        return tidy(content.decode())
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not UTF-8 text; save it as UTF-8") from error


def _take_reproducers(text: str, path: Path) -> tuple[str, list[Command]]:
    """Remove `mlir_reproducer` entries, which some releases run unasked, and give their flags."""
    if "mlir_reproducer" not in text:
        return text, []
    commands: list[Command] = []

    def remove(entry: re.Match[str]) -> str:
        if pipeline := re.search(rf"\bpipeline\s*:\s*({_STRING})", entry[2]):
            threading = re.search(r"\bdisable_threading\s*:\s*true", entry[2])
            flags = ("--mlir-disable-threading",) if threading else ()
            passes = f"--pass-pipeline={_unescape(pipeline[1][1:-1])}"
            commands.append(given_command((passes, *flags)))
        return ("," if entry[1] and entry[3] else "") + _blank(entry)

    metadata = _METADATA.search(text)
    start = metadata.start() if metadata else len(text)
    trailer = _EMPTY_METADATA.sub(_blank, _REPRODUCER.sub(remove, text[start:]))
    text = text[:start] + trailer
    if re.search(r"\bmlir_reproducer\b", re.sub(rf"{_STRING}?|//.*", "", text)):
        raise _unread_reproducer(path)
    return text, commands


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _unescape(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code, 16)) if len(code) == 2 else {"n": "\n", "t": "\t"}.get(code, code)

    return re.sub(r"\\([0-9a-fA-F]{2}|.)", character, literal)


def _unread_reproducer(path: Path) -> InputError:
    return InputError(
        f"{path}: cannot read its mlir_reproducer entry; remove it and give the flags after --"
    )
