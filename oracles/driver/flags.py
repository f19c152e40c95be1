"""Read a user's mlir-opt arguments, and refuse dangerous ones that came from a file."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ir.errors import InputError
from oracles.driver.passes import (
    Invocation,
    Pass,
    PassInfo,
    parse_pipeline,
    pipeline_text,
    walk_pipeline,
)
from oracles.passes import row_of


@dataclass(frozen=True)
class _Flag:
    name: str
    value: str | None

    def __str__(self) -> str:
        return f"--{self.name}" if self.value is None else f"--{self.name}={self.value}"


_PIPELINE_FLAGS = ("pass-pipeline", "p")
_INPUT_PATH_FLAGS = ("load-pass-plugin", "load-dialect-plugin", "irdl-file")
# These may have their value in the next argument, where it would pass for an input file.
_TAKES_VALUE = re.compile(
    "|".join(_PIPELINE_FLAGS + _INPUT_PATH_FLAGS)
    + r"|o|debug-only|log-actions-to|output-split-marker|emit-bytecode-version|.*-if-larger"
    r"|mlir-(print-ir-(after|before|tree-dir)|.*-display|.*-level|generate-reproducer)"
    r"|mlir-pass-pipeline-crash-reproducer"
)
# These change how a result is shown, or hide it.
_HARNESS = re.compile(
    r"o|(split-input-file|output-split-marker|verify-diagnostics|run-reproducer|color)"
    r"|(mlir-)?(print-(?!ir-tree-dir)(ir-|op-generic).*|pass-statistics.*|timing.*)"
    r"|mlir-(print-(?!ir-tree-dir)|elide-|pretty-|output-format|use-nameloc|diagnostic-).*"
    r"|mlir-disable-diagnostic-notes|emit-bytecode.*|elide-resource-data-from-bytecode"
    r"|debug|debug-only|stats|dump-pass-pipeline|help.*|version|show-dialects|list-passes"
)

_HARMLESS_FLAGS = (
    "allow-unregistered-dialect",
    "mlir-disable-threading",
    "mlir-very-unsafe-disable-verifier-on-parsing",
    "no-implicit-module",
    "verify-each",
    "verify-roundtrip",
)
# Passes that touch files or start tools unasked, or run other passes named in the IR.
_DANGEROUS_PASS = re.compile(
    r"snapshot|serialize|preload|interpreter|to-binary|cubin|hsaco|reproducer"
    r"|(^|-)(dump|link|import)(-|$)|lower-to-(nvvm|xevm|rocdl)|^sparsifier|^sparse-compiler"
    r"|^iree-(?!tosa-)|^torch"
)
_DANGEROUS_OPTION = re.compile(r"(^|-)(file|filename|paths?|dir|library|dump|pipelines?)(-|$)")
_HARMLESS_TEXT_OPTION = re.compile(
    r"profiles?|extensions?|level|(dis|en)able-patterns|(filter-|allowed-)dialects|dialect-filter"
    r"|analysis-heuristic|.*-type-conversion|(source|extra|target)-types?|exclude|ops"
)
_OPTION_CHARACTERS = re.compile(r"""[\w\s=,.+{}"'-]*""")
_OPTION = re.compile(r"([^\s=]+)(?:=(\S*))?")
_NUMBERS_OR_BOOLEAN = re.compile(r"[\d,.{}-]+|true|false")


def read_flags(arguments: Sequence[str], passes: Mapping[str, PassInfo]) -> Invocation:
    """Split arguments into passes and other flags, leaving out files and harness flags."""
    stages: list[Pass | str] = []  # a pass's own flag, or the text of a whole pipeline
    extra = [f"@{Path(name[1:]).absolute()}" for name in arguments if name.startswith("@")]
    files: list[str] = []
    for flag in _flags(arguments, passes, files):
        if flag.name in _PIPELINE_FLAGS:
            stages.append(flag.value or "")
        elif flag.name in passes:
            stages.append(Pass(flag.name, flag.value or ""))
        elif flag.name in _INPUT_PATH_FLAGS and flag.value and os.access(flag.value, os.F_OK):
            # The compiler runs in a scratch folder.
            extra.append(str(replace(flag, value=str(Path(flag.value).absolute()))))
        else:
            extra.append(str(flag))

    if all(isinstance(stage, Pass) for stage in stages):
        pipeline = tuple(stage for stage in stages if isinstance(stage, Pass))
    elif (parsed := parse_pipeline(text := _join(stages))) is None:
        raise InputError(f"malformed pass pipeline '{text}'")
    else:
        pipeline = tuple(replace(step, has_flag=step.name in passes) for step in parsed)
    return Invocation(pipeline, tuple(extra), tuple(files))


def _join(stages: Sequence[Pass | str]) -> str:
    """One pipeline for a chain of commands, since mlir-opt takes no passes beside one."""
    if len(stages) == 1 and isinstance(stages[0], str):
        return stages[0]
    parts = []
    for stage in stages:
        if isinstance(stage, Pass):
            # A pass's own flag nests it as needed; in a pipeline that must be spelled out.
            nested = row_of(stage.name).nested
            parts.append(pipeline_text((replace(stage, nested=nested),)))
        else:
            module = re.fullmatch(r"\s*builtin\.module\s*\((.*)\)\s*", stage, re.S)
            parts.append(module[1] if module else stage)
    return f"builtin.module({','.join(filter(str.strip, parts))})"


def _flags(
    arguments: Sequence[str], passes: Mapping[str, PassInfo], files: list[str]
) -> Iterator[_Flag]:
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.lstrip("-").partition("=")
        if not argument.startswith("-") or not name:
            files += [argument] * (not argument.startswith("@"))
            continue
        flag = _Flag(name, value if equals else None)
        if not equals and name not in passes and _TAKES_VALUE.fullmatch(name):
            flag = _Flag(name, next(remaining, None))
            if flag.value is None:
                raise InputError(f"{argument} needs a value")
        if name in passes or not _HARNESS.fullmatch(name):
            yield flag


def check_untrusted(arguments: Sequence[str], passes: Mapping[str, PassInfo]) -> None:
    """Refuse what could load code or touch files, among the flags that `read_flags` keeps."""
    for argument in arguments:
        if argument.startswith("@"):
            raise _refusal(argument, "it reads more flags from another file")
    for flag in _flags(arguments, passes, []):
        if flag.name in _PIPELINE_FLAGS:
            try:
                steps = list(walk_pipeline(flag.value or ""))
            except ValueError as error:
                raise InputError(f"malformed pass pipeline '{flag.value}': {error}") from error
            for _, name, options in steps:
                _check_pass(name, options, passes)
        elif flag.name in passes:
            _check_pass(flag.name, flag.value or "", passes)
        elif flag.name not in _HARMLESS_FLAGS:
            raise _refusal(str(flag), "it is neither a pass of this compiler nor known to be safe")


def _check_pass(name: str, options: str, passes: Mapping[str, PassInfo]) -> None:
    if name not in passes:
        raise _refusal(name, "it is not a pass of this compiler")
    if _DANGEROUS_PASS.search(name):
        raise _refusal(name, "this pass can touch files or load code")
    # A quote or brace that spans words could end the options early and start another pass.
    words = options.split()
    balanced = all(re.fullmatch(r"""[^{}"']*(\{[^{}"']*\}|"[^{}"']*")?""", w) for w in words)
    if not (balanced and _OPTION_CHARACTERS.fullmatch(options)):
        raise _refusal(f"{name}{{{options}}}", "its options hold more than names and numbers")
    for option, value in _OPTION.findall(options):
        is_plain = (
            passes[name].options.get(option) is not None
            or _NUMBERS_OR_BOOLEAN.fullmatch(value or "true")
            or _HARMLESS_TEXT_OPTION.fullmatch(option)
        )
        if not is_plain or _DANGEROUS_OPTION.search(option):
            raise _refusal(f"{name}{{{option}}}", "this option could name a file or another pass")


def _refusal(what: str, why: str) -> InputError:
    return InputError(
        f"will not take '{what}' from a file: {why}. "
        "If you trust it, give the flags on the command line after --"
    )
