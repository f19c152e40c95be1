"""Find the mlir-opt command lines in a test or a bug report. No shell ever sees them."""

import re
import shlex
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import TypeAlias

from ir.errors import InputError

Command: TypeAlias = tuple[str, ...]

MAX_COMMAND_LENGTH = 1 << 16

TOOL = r"(?!-)[\w%~$./{}+-]*-opt(?:-\d+)?(?:\.exe)?"
_RUN = re.compile(r"\s*+(?://+|#|;)?\s*RUN:(.*)")
# After a prompt, a pipe, a label or a backtick, and followed by a flag or a file: not in prose.
_PASTED = re.compile(
    rf"(?:^\s*|^\s*//\s*|[$>#:|] +|`)({TOOL}\s+(?:[-<%@\\]|[\w~./-]*\.\w)[^`]*)",
)
_SHELL_OPERATORS = "|&;<>"


def find_commands(text: str, source: str) -> tuple[Command, ...]:
    """Each command's arguments, without the tool's name. Tools piped together are one command."""
    commands: list[Command] = []
    for number, line in _logical_lines(text):
        if len(line) > MAX_COMMAND_LENGTH:
            raise InputError(f"{source}:{number}: command is over {MAX_COMMAND_LENGTH} characters")
        run = _RUN.match(line)
        if match := run or _PASTED.search(line):
            try:
                commands.extend(_commands_in(match[1]))
            except ValueError as error:
                if run:
                    raise InputError(f"{source}:{number}: bad RUN line: {error}") from error
    return tuple(dict.fromkeys(c for c in commands if not {"--version", "--help"} & set(c)))


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that mention a tool, joined where they end in a backslash."""
    lines = enumerate(text.split("\n"), start=1)
    for number, line in lines:
        parts = [line.rstrip()]
        while parts[-1].endswith("\\"):
            parts[-1] = parts[-1][:-1]
            _, following = next(lines, (0, ""))
            run = _RUN.match(following)
            parts.append((run[1] if run else following.removeprefix("//")).rstrip())
        joined = "".join(parts)
        if re.search(r"-opt(-\d+|\.exe)?(\s|$)", joined):
            yield number, joined


def _commands_in(line: str) -> Iterator[Command]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_SHELL_OPERATORS)
    lexer.whitespace_split = True
    lexer.commenters = ""
    for chain in _split(list(lexer), ("&&", "||", ";", "&")):
        stages = [_tool_arguments(stage) for stage in _split(chain, ("|", "|&"))]
        first = next((index for index, stage in enumerate(stages) if stage is not None), None)
        if first is not None:
            tools = takewhile(lambda stage: stage is not None, stages[first:])
            yield tuple(argument for stage in tools for argument in stage or ())


def _split(words: list[str], separators: tuple[str, ...]) -> list[list[str]]:
    runs = groupby(words, key=lambda word: word in separators)
    return [list(run) for is_separator, run in runs if not is_separator]


def _tool_arguments(stage: list[str]) -> list[str] | None:
    """What follows the tool, which may come after `not --crash`, `env` or the like."""
    words = iter(stage)
    if not any(re.fullmatch(TOOL, word) for word in words):
        return None
    arguments: list[str] = []
    for word in words:
        if word and not word.strip(_SHELL_OPERATORS):
            next(words, None)
            if ">" in word and arguments[-1:] in (["1"], ["2"]):
                arguments.pop()
        elif word != "%s":
            arguments.append(word)
    return arguments
