"""Finds the programs in a pasted report, among its prose, commands and logs."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fuzz.triage.run_lines import TOOL

_MARKER = "// -----"
_WIDE_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_ZERO_WIDTH = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_QUOTED_PROGRAM = re.compile(r"^> *(?:```|func\.func |module )", re.M)
_CODE_TAG = re.compile(r"</?(?:pre|code)\b[^<>\n]*>")
_FENCE = re.compile(r"[ \t]*(```+|~~~+)([^`]*)")

# What may begin a line at the top level. Prose that only mentions an operation matches none.
_CONTAINER = (
    r"(?:builtin\.)?module\s*(?:[@{]|attributes\b|$)|\"[a-z_]\w*\.[\w.]+\"\s*\("
    r"|(?:func|[a-z_]\w*\.[\w.]+)(?: +(?:private|public|nested|mutable|\"\w+\"|constant))*"
    r" *(?:@[\w\"]|\{)|func\.func\s*$"
)
_DEFINITION = r"[#!][A-Za-z_][\w.$-]* *=|\{-#"
_FRAGMENT = r"%[\w.$-]+(?::\d+)?(?:, *%[\w.$-]+)* *="
_STARTS_CONTAINER = re.compile(rf"\s*(?:{_CONTAINER})")
_STARTS_DEFINITION = re.compile(rf"\s*(?:{_DEFINITION})")
_STARTS_FRAGMENT = re.compile(rf"\s*{_FRAGMENT}")
_CARRIES_ON = re.compile(r"\s*(?:$|//(?! -----// IR Dump)|[{}):,=]|->|>\s*$|attributes\b|loc\()")
_NOT_PLAIN = re.compile(
    rf"^(?![ \t}}\n]|//(?! -----//)|\Z|{_CONTAINER}|{_DEFINITION})|^[ \t]+(?:```|~~~|\$ |#\d)", re.M
)
_NOT_CODE = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|//.*')

_COMMAND = re.compile(rf"\s*(?:\S*[$#%>\u276f] +|\S+@\S+.*[$#] +)?{TOOL} |\s*(?:\S+@\S+)?\$ ")
_RUNS_COMPILER = re.compile(rf"{TOOL} (?!.*<<)")
_LOG = re.compile(
    r"PLEASE submit|Stack dump|^\s*#\d+ +0x|Program arguments:|\b(?:error|note|warning): "
    r"|Assertion .* failed|[Ss]egmentation fault|Aborted|LLVM ERROR|UNREACHABLE|^==\d+=="
    r"|Memref base@|LLVM version|^[][(), ]*-?(?:\d|nan|inf)[][(), \d.e+naif-]*$"
)
_QUOTES_IR = "note: see current operation:"
_CARET = re.compile(r"\s*\^~*\s*")


class Skipped(NamedTuple):
    line: int
    reason: str


class Pasted(NamedTuple):
    mlir: str  # each line is where it was, and separate programs are separate chunks
    skipped: tuple[Skipped, ...] = ()


class _Block(NamedTuple):
    lines: range
    language: str | None  # None outside fences


@dataclass
class _Stretch:
    """Consecutive lines of MLIR."""

    start: int
    stop: int
    is_output: bool = False
    has_operation: bool = False
    depth: int = 0
    is_unfinished: bool = False

    def take(self, line: str) -> None:
        self.stop += 1
        if line.strip() == _MARKER:
            self.depth, self.is_unfinished = 0, False
        elif code := _NOT_CODE.sub("", line).rstrip():
            self.has_operation |= self.depth <= 0 and not _STARTS_DEFINITION.match(line)
            self.depth += sum(map(code.count, "{([")) - sum(map(code.count, "})]"))
            self.is_unfinished = code.endswith((",", ":", "=", "->", "<", "func.func"))


def tidy(document: str) -> str:
    """Undoes what editors, terminals, mail and web pages do to text."""
    document = document.replace("\r\n", "\n").replace("\r", "\n")
    if "tensor&lt;" in document or "<pre>" in document or "<code" in document:
        document = html.unescape(_CODE_TAG.sub("", document))
    if not document.isascii():
        document = _WIDE_SPACE.sub(" ", _ZERO_WIDTH.sub("", document))
        if '"' not in document:
            document = document.replace("\u201c", '"').replace("\u201d", '"')
    if "\x1b" in document:
        document = _COLOUR.sub("", document)
    if _QUOTED_PROGRAM.search(document):
        document = re.sub(r"^> ?", "", document, flags=re.M)
    return document


def find_mlir(document: str) -> Pasted:
    if not _NOT_PLAIN.search(document):
        return Pasted(document)
    lines = document.split("\n")
    blocks = list(_blocks(lines))
    programs: list[_Stretch] = []
    skipped = []
    for block in blocks:
        is_prose = block.language is None and len(blocks) > 1
        found = list(_stretches(block.lines, lines, is_prose, bool(programs)))
        programs += [stretch for stretch in found if not stretch.is_output]
        skipped += [
            Skipped(stretch.start + 1, "is the output of the command above it")
            for stretch in found
            if stretch.is_output and _QUOTES_IR not in lines[stretch.start]
        ]
        if found or block.language is None or _is_explained(block.lines, lines):
            continue
        if block.language == "mlir":  # The parser will say what is wrong with it.
            programs.append(_Stretch(block.lines.start, block.lines.stop, has_operation=True))
        else:
            skipped.append(Skipped(block.lines.start + 1, "is not MLIR"))
    if not programs:
        first = blocks[len(blocks) > 1].lines
        return Pasted("\n" * first.start + "\n".join(lines[first.start : first.stop]))
    return Pasted(_only(programs, lines, is_fenced=len(blocks) > 1), tuple(skipped))


def _blocks(lines: list[str]) -> Iterator[_Block]:
    """Prose and fenced blocks in turn. Fences that share a line with code are taken off it."""
    opening, language, start = "", None, 0
    for index, line in enumerate(lines):
        if opening and (code := line.rstrip()).endswith(opening):
            lines[index] = code.rstrip(opening[0])
            yield _Block(range(start, index + bool(lines[index].strip())), language)
            opening, language, start = "", None, index + 1
        elif not opening and (fence := _FENCE.fullmatch(line)):
            yield _Block(range(start, index), None)
            opening, language, start = fence[1], fence[2].strip().lower(), index + 1
            if _STARTS_CONTAINER.match(fence[2]):
                lines[index], start = fence[2], index
    yield _Block(range(start, len(lines)), language)


def _stretches(
    block: range, lines: list[str], is_prose: bool, follows_program: bool
) -> Iterator[_Stretch]:
    current: _Stretch | None = None
    takes_fragments, after_compiler = not is_prose, False
    for index in block:
        line = lines[index]
        if current and (current.depth > 0 or current.is_unfinished):
            current.take(line)
            continue
        is_echoed = index + 1 < block.stop and _CARET.fullmatch(lines[index + 1])
        starts = not is_echoed and (
            _STARTS_CONTAINER.match(line)
            or _STARTS_DEFINITION.match(line)
            or (takes_fragments and _STARTS_FRAGMENT.match(line))
        )
        ends_output = current and current.is_output and not line.strip()
        if current and (starts or _CARRIES_ON.match(line)) and not ends_output:
            current.take(line)
            continue
        if current:
            yield current
            follows_program |= not current.is_output
            current = None
        if starts or _QUOTES_IR in line:
            is_output = not starts or (after_compiler and follows_program)
            current = _Stretch(index, index, is_output)
            current.take(line)
        takes_fragments &= bool(starts) or not _LOG.search(line)
        continues_command = after_compiler and lines[index - 1].rstrip().endswith("\\")
        after_compiler = continues_command or bool(
            _COMMAND.match(line) and _RUNS_COMPILER.search(line)
        )
    if current:
        yield current


def _is_explained(block: range, lines: list[str]) -> bool:
    """Whether it is blank, or holds commands or a log."""
    written = [line for index in block if (line := lines[index].strip()) and line[:2] != "//"]
    return not written or any(_COMMAND.match(line) or _LOG.search(line) for line in written)


def _only(programs: list[_Stretch], lines: list[str], is_fenced: bool) -> str:
    kept = [line if line.lstrip().startswith("//") else "" for line in lines]
    for program in programs:
        kept[program.start : program.stop] = lines[program.start : program.stop]
    if not is_fenced:
        _restore_unrecognized_chunks(kept, lines)
    last: _Stretch | None = None
    for program in programs:
        if last and program.has_operation:
            kept[last.stop - 1] += f" {_MARKER}"
        if last or program.has_operation:  # Aliases and resources stay with their program.
            last = program
    return "\n".join(kept)


def _restore_unrecognized_chunks(kept: list[str], lines: list[str]) -> None:
    """A test's chunk with no program in it goes to the parser, which will say what is wrong."""
    markers = [index for index, line in enumerate(lines) if line.strip() == _MARKER]
    for start, stop in zip([0, *markers], [*markers, len(lines)], strict=True):
        chunk = range(start, stop)
        if _is_explained(chunk, kept) and not _is_explained(chunk, lines):
            kept[start:stop] = lines[start:stop]
