"""The compilers that a command works with, here and in workers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from fuzz.settings import Settings
from generators.pipelines import VALIDATION, Offer
from generators.programs import scope_of
from generators.style import Scope
from ir.errors import InputError
from oracles.driver.compiler import Compiler
from oracles.driver.locate import locate
from oracles.driver.passes import Pipeline
from oracles.driver.probe import open_compiler
from oracles.driver.process import Limits


def open_compilers(settings: Settings, on_fetch: Callable[[str], None]) -> list[Compiler]:
    """Oldest first. Builds of one version keep the order in which they were named."""
    limits = Limits(cpu_seconds=settings.timeout, memory_bytes=settings.memory << 20)
    paths = [locate(request, on_fetch) for request in settings.mlir_opt or [None]]
    found = {c.identity: c for c in (open_compiler(path.absolute(), limits) for path in paths)}
    labels = [compiler.label for compiler in found.values()]
    compilers = [
        replace(c, label=f"{c.label}+{c.identity[:6]}") if labels.count(c.label) > 1 else c
        for c in found.values()
    ]
    return sorted(compilers, key=_age)


def _age(compiler: Compiler) -> tuple[int, ...]:
    version = re.search(r"(\d+)\.(\d+)\.(\d+)", compiler.label)
    return compiler.spelling.release, *(map(int, version.groups()) if version else ())


@dataclass(frozen=True)
class CompilerRef:
    """Names a compiler to a worker, which may be on another machine."""

    path: Path
    identity: str
    label: str
    limits: Limits

    @classmethod
    def of(cls, compiler: Compiler) -> "CompilerRef":
        return cls(compiler.path, compiler.identity, compiler.label, compiler.limits)


@lru_cache(maxsize=16)
def load(ref: CompilerRef) -> Compiler:
    compiler = open_compiler(locate(str(ref.path)), ref.limits)
    if compiler.identity != ref.identity:
        raise InputError(
            f"a worker has another build at {ref.path} than the one the run began with"
        )
    return replace(compiler, label=ref.label)


def offer_of(compiler: Compiler) -> Offer:
    return {
        name: [option for option, choices in info.options.items() if choices == ()]
        for name, info in compiler.passes.items()
    }


def pipeline_of(passes: Sequence[tuple[str, str]], compiler: Compiler) -> Pipeline:
    """The passes and options that this compiler has, out of those asked for."""
    pipeline: Pipeline = ()
    for name, options in passes:
        if name == VALIDATION:
            pipeline += compiler.validator
        elif info := compiler.passes.get(name):
            known = " ".join(option for option in options.split() if option in info.options)
            pipeline += (compiler.named_pass(name, known),)
    return pipeline


def scope_for(compilers: Sequence[Compiler], wanted: Sequence[str]) -> Scope:
    """What any of the compilers has. Each is given the programs that it can say."""
    operators = {name for compiler in compilers for name in compiler.operators}
    return scope_of(operators, compilers[-1].spelling.release, wanted)
