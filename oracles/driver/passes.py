"""Pass pipelines as text and flags, and the passes that a binary lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeAlias

_MODULE, _FUNCTION = "builtin.module", "func.func"


@dataclass(frozen=True)
class Pass:
    name: str
    options: str = ""  # as written inside the braces
    nested: bool = False  # runs inside its anchors, and not on the module
    lossy: bool = False  # the user says that it may change values
    anchors: tuple[str, ...] = (_FUNCTION,)  # outermost first
    has_flag: bool = True  # a plugin's pass can only be named in a pipeline


Pipeline: TypeAlias = tuple[Pass, ...]


@dataclass(frozen=True)
class Invocation:
    """What a user's arguments ask of a compiler."""

    pipeline: Pipeline = ()
    extra: tuple[str, ...] = ()  # the other flags, each one argument
    files: tuple[str, ...] = field(default=(), compare=False)  # the words that are not flags


@dataclass(frozen=True)
class PassInfo:
    options: dict[str, tuple[str, ...] | None]  # () for a boolean, an enum's choices, None for text
    is_pipeline: bool

    def known(self, options: str) -> str:
        """Those of the options that this release of the pass has."""
        return " ".join(word for word in options.split() if self._takes(*word.split("=", 1)))

    def _takes(self, option: str, value: str | None = None) -> bool:
        choices = self.options.get(option)
        return option in self.options and (not choices or value in choices)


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
    for anchors, passes in groupby(pipeline, key=lambda step: step.anchors * step.nested):
        text = ",".join(f"{p.name}{{{p.options}}}" if p.options else p.name for p in passes)
        parts.append("(".join((*anchors, text)) + ")" * len(anchors))
    return ",".join(parts)


def to_flags(pipeline: Pipeline) -> tuple[str, ...]:
    if any(step.nested or not step.has_flag for step in pipeline):
        return (f"--pass-pipeline={_MODULE}({pipeline_text(pipeline)})",)
    return tuple(f"--{p.name}={p.options}" if p.options else f"--{p.name}" for p in pipeline)


def parse_pipeline(text: str) -> Pipeline | None:
    """Read a pipeline, with or without its outer module. None if it is malformed."""
    try:
        steps = list(walk_pipeline(text))
    except ValueError:
        return None
    pipeline = []
    for anchors, name, options in steps:
        inner = anchors[1:] if anchors[:1] in ((_MODULE,), ("any",)) else anchors
        pipeline.append(Pass(name, options, bool(inner), anchors=inner or Pass.anchors))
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
