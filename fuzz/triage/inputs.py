"""Read MLIR as users have it: a test, a reproducer, or a bug report pasted from the web."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fuzz.triage.run_lines import TOOL, Command, find_commands
from ir.errors import InputError

MAX_BYTES = 64 << 20
SUFFIXES = (".mlir", ".mlirbc", ".txt", ".md")

_BYTECODE_MAGIC = b"ML\xefR"
_WIDE_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_ZERO_WIDTH = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")

_FENCE = re.compile(r"[ \t]*(```+|~~~+)[^`]*")
_SHELL_LINE = re.compile(rf"[ \t]*(?:(?:[\w.-]+@\S+)?\$ |> |{TOOL} )")
_MLIR_START = re.compile(r"""\s*(?:module\b|"?[a-z_]\w*\.[\w.]+["\s]|%\w|[#!][\w.]+ *=|\{-#)""")

_METADATA = re.compile(r"^[ \t]*\{-#", re.M)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_REPRODUCER = re.compile(rf'(,\s*)?\bmlir_reproducer\s*:\s*\{{((?:{_STRING}|[^"{{}}])*+)\}}(\s*,)?')
_EMPTY_METADATA = re.compile(r"\{-#\s*external_resources\s*:\s*\{\s*\}\s*#-\}")


@dataclass(frozen=True)
class BugReport:
    path: Path
    text: str | None  # None for bytecode
    bytecode: bytes | None
    commands: tuple[Command, ...]  # untrusted arguments, without the tool's name


def read_text(path: Path) -> str:
    """The MLIR in a file, or in stdin for `-`, with each line where it was."""
    content = _read_bytes(path)
    if content.startswith(_BYTECODE_MAGIC):
        raise InputError(f"{path}: is MLIR bytecode; turn it into text with mlir-opt first")
    return _mlir_in(_decode(content, path))


def read_mlir(path: Path) -> str | bytes:
    """Bytecode as it is, or else the MLIR in the text, with each line where it was."""
    content = _read_bytes(path)
    return content if content.startswith(_BYTECODE_MAGIC) else _mlir_in(_decode(content, path))


def read_report(path: Path) -> BugReport:
    content = _read_bytes(path)
    if content.startswith(_BYTECODE_MAGIC):
        if b"mlir_reproducer" in content:
            raise _unread_reproducer(path)
        return BugReport(path, None, content, ())
    document = _decode(content, path)
    text, reproducers = _take_reproducers(_mlir_in(document), path)
    commands = find_commands(document, str(path))
    if reproducers:
        commands = tuple(c for c in commands if not any("-run-reproducer" in word for word in c))
    return BugReport(path, text, None, (*reproducers, *commands))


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
        text = content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not UTF-8 text; save it as UTF-8") from error
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else _WIDE_SPACE.sub(" ", _ZERO_WIDTH.sub("", text))


def _mlir_in(document: str) -> str:
    """Blank out prose, commands and logs. Programs in separate blocks become separate chunks."""
    if not any(mark in document for mark in ("```", "~~~", "$ ", "-opt")):
        return document
    lines = document.split("\n")
    blocks = list(_fenced_blocks(lines)) or [range(len(lines))]
    programs = [program for block in blocks if (program := _program_in(block, lines))]
    # With no program in sight, let the parser say what is wrong with the first block.
    programs = programs or blocks[:1]
    kept = [""] * len(lines)
    for program in programs:
        kept[program.start : program.stop] = lines[program.start : program.stop]
    for program in programs[:-1]:
        kept[program.stop] = "// -----"
    return "\n".join(kept)


def _fenced_blocks(lines: list[str]) -> Iterator[range]:
    opening, start = "", 0
    for index, line in enumerate(lines):
        if not (fence := _FENCE.fullmatch(line)):
            continue
        if not opening:
            opening, start = fence[1], index + 1
        elif fence[1].startswith(opening):
            yield range(start, index)
            opening = ""
    if opening:
        yield range(start, len(lines))


def _program_in(block: range, lines: list[str]) -> range | None:
    """The first stretch between shell commands that starts as MLIR does."""
    start, is_program, continued = block.start, None, False
    for index in block:
        line = lines[index].strip()
        # Within a program, `>` closes a type that was wrapped.
        if continued or (_SHELL_LINE.match(line) and not (is_program and line[0] == ">")):
            if is_program:
                return range(start, index)
            start, is_program, continued = index + 1, None, line.endswith("\\")
        elif is_program is None and line and not line.startswith("//"):
            is_program = bool(_MLIR_START.match(line + " "))
    return range(start, block.stop) if is_program else None


def _take_reproducers(text: str, path: Path) -> tuple[str, list[Command]]:
    """Remove `mlir_reproducer` entries, which some releases run unasked, and give their flags."""
    if "mlir_reproducer" not in text:
        return text, []
    commands: list[Command] = []

    def remove(entry: re.Match[str]) -> str:
        if pipeline := re.search(rf"\bpipeline\s*:\s*({_STRING})", entry[2]):
            threading = re.search(r"\bdisable_threading\s*:\s*true", entry[2])
            flags = ("--mlir-disable-threading",) if threading else ()
            commands.append((f"--pass-pipeline={_unescape(pipeline[1][1:-1])}", *flags))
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
