"""Find the mlir-opt command lines in a test or a bug report. No shell ever sees them."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import PurePath
from typing import NamedTuple

from ir.errors import InputError

MAX_COMMAND_LENGTH = 1 << 16

TOOL = r"(?!-)[\w%~$./{}+-]*(?:-opt|(?<=[%{$])(?:mlir_opt|MLIR_OPT)\}?)(?:-\d+)?(?:\.exe)?"
_RUNNER = re.compile(r"\S*mlir-(?:cpu-)?runner(?:-\d+)?(?:\.exe)?")
_RUN = re.compile(r"\s*+(?://+|#|;)?\s*RUN:(.*)")
_DEFINE = re.compile(r"\s*//+\s*(?:RE)?DEFINE:\s*(%\{[\w:-]+\})\s*=\s*(.*)")
_DIRECTIVE = re.compile(r"\s*+(?://+|#|;)?\s*(?:RUN|DEFINE|REDEFINE):(.*)")
_SUBSTITUTION = re.compile(r"%\{[\w:-]+\}")
_MOST_SUBSTITUTIONS = 10  # within each other
# After a prompt, a pipe, a label or a backtick, and followed by a flag or a file: not in prose.
_PASTED = re.compile(
    rf"(?:^\s*|^\s*//\s*|[$>#:|%\u276f] +|`)({TOOL}\s+(?:[-<%@\\\"']|[\w~./-]*\.\w)[^`]*)",
)
_MENTIONS_TOOL = re.compile(r"[-_]opt\b|_OPT\b|%\{")
_SHELL_OPERATORS = "|&;<>"
_PASS_OPTION = re.compile(r"[a-z][\w-]*=\S*")


class Stage(NamedTuple):
    tool: str  # such as "mlir-opt", with no folder or version
    arguments: tuple[str, ...]


class Command(NamedTuple):
    """Tools that are piped into each other, and perhaps into a runner."""

    stages: tuple[Stage, ...]
    entry: str | None = None  # the function that the runner is told to call


def find_commands(text: str, source: str) -> tuple[Command, ...]:
    commands: list[Command] = []
    substitutions: dict[str, str] = {}
    for number, line in _logical_lines(text):
        if definition := _DEFINE.match(line):
            substitutions[definition[1]] = definition[2]
            continue
        if run := _RUN.match(line):
            line = _substituted(run[1], substitutions)
        if len(line) > MAX_COMMAND_LENGTH:
            raise InputError(f"{source}:{number}: command is over {MAX_COMMAND_LENGTH} characters")
        if pasted := None if run else _PASTED.search(_with_plain_punctuation(line)):
            line = pasted[1]
        try:
            commands.extend(_commands_in(line) if run or pasted else ())
        except ValueError as error:
            if run:
                raise InputError(f"{source}:{number}: bad RUN line: {error}") from error
    return tuple(dict.fromkeys(filter(_compiles, commands)))


def given_command(flags: Sequence[str]) -> Command:
    """The flags after `--`, which may go on with a quoted `|` and further tools."""
    return _piped(_split(["mlir-opt", *flags], ("|",)))


def tool_name(word: str) -> str:
    name = re.sub(r"(-\d+)?(\.exe)?$", "", PurePath(word).name.strip("%${}"))
    return name.lower().replace("_", "-")


def _compiles(command: Command) -> bool:
    return {"--version", "--help"}.isdisjoint(command.stages[0].arguments)


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that may name a tool, joined where they end in a backslash or a pipe."""
    lines = enumerate(text.split("\n"), start=1)
    for number, line in lines:
        parts = [line.rstrip()]
        while parts[-1].endswith("\\") or (parts[-1].endswith("|") and "-opt " in parts[0]):
            parts[-1] = parts[-1].removesuffix("\\")
            _, following = next(lines, (0, ""))
            directive = _DIRECTIVE.match(following)
            rest = directive[1] if directive else re.sub(r"^\s*//|^> ", "", following)
            parts.append(rest.rstrip())
        joined = "".join(parts)
        if ("opt" in joined.lower() or "%{" in joined) and _MENTIONS_TOOL.search(joined):
            yield number, joined


def _substituted(line: str, substitutions: dict[str, str]) -> str:
    """As lit expands what `DEFINE:` lines define."""
    for _ in range(_MOST_SUBSTITUTIONS):
        if len(line) <= MAX_COMMAND_LENGTH:
            line = _SUBSTITUTION.sub(lambda name: substitutions.get(name[0], name[0]), line)
    return line


def _with_plain_punctuation(line: str) -> str:
    """Web pages turn `--` into a dash, and curl quotes."""
    return line.translate(str.maketrans("\u2013\u2014\u2018\u2019\u201c\u201d", "--''\"\""))


def _commands_in(line: str) -> Iterator[Command]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_SHELL_OPERATORS)
    lexer.whitespace_split = True
    lexer.commenters = ""
    for chain in _split(list(lexer), ("&&", "||", ";", "&")):
        if (command := _piped(_split(chain, ("|", "|&")))).stages:
            yield command


def _piped(parts: list[list[str]]) -> Command:
    stages = [_stage(part) for part in parts]
    first = next((index for index, stage in enumerate(stages) if stage), len(stages))
    runners = [part for part in parts if any(map(_RUNNER.fullmatch, part))]
    entry = re.search(r" --?e[ =]([\w.$]+)", " ".join(runners[0])) if runners else None
    return Command(
        tuple(filter(None, takewhile(bool, stages[first:]))),
        entry[1] if entry else "main" if runners else None,
    )


def _split(words: list[str], separators: tuple[str, ...]) -> list[list[str]]:
    runs = groupby(words, key=lambda word: word in separators)
    return [list(run) for is_separator, run in runs if not is_separator]


def _stage(part: list[str]) -> Stage | None:
    """The tool may come after `not --crash`, `env` or the like."""
    words = iter(part)
    tool = next((word for word in words if re.fullmatch(TOOL, word)), None)
    if tool is None:
        return None
    arguments: list[str] = []
    for word in words:
        if word and not word.strip(_SHELL_OPERATORS):
            next(words, None)
            if ">" in word and arguments[-1:] in (["1"], ["2"]):
                arguments.pop()
        elif arguments and _lost_its_quotes(arguments[-1], word):
            arguments[-1] += f" {word}"
        elif word != "%s":
            arguments.append(word)
    return Stage(tool_name(tool), tuple(arguments))


def _lost_its_quotes(argument: str, word: str) -> bool:
    """A stack dump lists the arguments with no quotes, so a space may be inside one."""
    is_open = sum(map(argument.count, "({")) > sum(map(argument.count, ")}"))
    has_options = argument.startswith("-") and "=" in argument
    return is_open or (has_options and bool(_PASS_OPTION.fullmatch(word)))
