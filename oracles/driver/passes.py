"""Pass pipelines as text and flags, and the passes that a binary lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias


@dataclass(frozen=True)
class Pass:
    name: str
    options: str = ""  # as written inside the braces
    nested: bool = False  # runs inside func.func
    lossy: bool = False  # the user says that it may change values


Pipeline: TypeAlias = tuple[Pass, ...]


@dataclass(frozen=True)
class PassInfo:
    options: dict[str, tuple[str, ...] | None]  # () for a boolean, an enum's choices, None for text
    is_pipeline: bool


_MODULE, _FUNCTION = "builtin.module", "func.func"
_NAME = re.compile(r"\s*([\w.-]+)\s*")
_OPTION_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[{}]""")

_HELP_SECTION = re.compile(r"    (Passes|Pass Pipelines):")
_HELP_PASS = re.compile(r" {6}--?([\w.-]+)")
_HELP_OPTION = re.compile(r" {8}--?([\w.-]+)(\[?=<| <)?")
_HELP_CHOICE = re.compile(r" {4}=(\S+)")
_HELP_AFTER_PASSES = re.compile(r"  --?\w|Generic Options:")


def pipeline_text(pipeline: Pipeline) -> str:
    """What goes inside `builtin.module(...)`."""
    parts = []
    for nested, passes in groupby(pipeline, key=lambda step: step.nested):
        text = ",".join(f"{p.name}{{{p.options}}}" if p.options else p.name for p in passes)
        parts.append(f"{_FUNCTION}({text})" if nested else text)
    return ",".join(parts)


def to_flags(pipeline: Pipeline) -> tuple[str, ...]:
    if any(step.nested for step in pipeline):
        return (f"--pass-pipeline={_MODULE}({pipeline_text(pipeline)})",)
    return tuple(f"--{p.name}={p.options}" if p.options else f"--{p.name}" for p in pipeline)


def parse_pipeline(text: str) -> Pipeline | None:
    """Read a pipeline, with or without its outer module.

    None if it is malformed, or nests in any way but functions within the one module.
    """
    try:
        steps = list(walk_pipeline(text))
    except ValueError:
        return None
    pipeline = []
    for anchors, name, options in steps:
        inner = anchors[1:] if anchors[:1] == (_MODULE,) else anchors
        if inner not in ((), (_FUNCTION,)):
            return None
        pipeline.append(Pass(name, options, nested=bool(inner)))
    return tuple(pipeline)


def walk_pipeline(text: str) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Each pass's anchors, name and options. Raises ValueError if the text is malformed."""
    anchors: list[str] = []
    position, separated = 0, True
    while position < len(text):
        if separated and (match := _NAME.match(text, position)):
            position = match.end()
            if text.startswith("(", position):
                anchors.append(match[1])
                position += 1
                continue
            end = _end_of_options(text, position)
            yield tuple(anchors), match[1], text[position:end][1:-1].strip()
            position, separated = end, False
            continue
        if text[position] == ")" and anchors:
            anchors.pop()
            separated = False
        elif text[position] == "," and not separated:
            separated = True
        elif not text[position].isspace():
            raise ValueError(f"unexpected {text[position]!r}")
        position += 1
    if anchors:
        raise ValueError("missing ')'")


def _end_of_options(text: str, start: int) -> int:
    if not text.startswith("{", start):
        return start
    depth = 0
    for token in _OPTION_TOKEN.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return token.end()
    raise ValueError("missing '}'")


def list_passes(help_text: str) -> dict[str, PassInfo]:
    """Read `--help`, where indentation alone tells a pass from an option or one of its values."""
    passes: dict[str, PassInfo] = {}
    section, option = "", ""
    options: dict[str, tuple[str, ...] | None] = {}
    for line in help_text.splitlines():
        if match := _HELP_SECTION.match(line):
            section = match[1]
        elif not section or _HELP_AFTER_PASSES.match(line):
            section = ""
        elif match := _HELP_PASS.match(line):
            options, option = {}, ""
            passes[match[1]] = PassInfo(options, is_pipeline=section != "Passes")
        elif match := _HELP_OPTION.match(line):
            option = match[1]
            options[option] = None if match[2] else ()
        elif option and (match := _HELP_CHOICE.match(line)):
            choice = "" if match[1] == "<empty>" else match[1]
            options[option] = (*(options[option] or ()), choice)
    return passes
