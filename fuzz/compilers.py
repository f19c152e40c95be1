"""The compilers that a command works with, here and in workers."""

import os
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

_NAMED = re.compile(r"([\w.+@-]+)=(.+)")


def open_request(request: str | None, settings: Settings, say: Callable[[str], None]) -> Compiler:
    """One value of `--mlir-opt`, which may start with `NAME=`. `say` is given what users need."""
    named = _NAMED.fullmatch(request) if request and not os.access(request, os.F_OK) else None
    name, request = named.groups() if named else ("", request)
    limits = Limits(cpu_seconds=settings.timeout, memory_bytes=settings.memory << 20)
    compiler = open_compiler(locate(request, say).absolute(), limits)
    for warning in compiler.warnings:
        say(f"Warning: {warning}")
    return replace(compiler, given_name=name)


def open_compilers(settings: Settings, say: Callable[[str], None]) -> list[Compiler]:
    """Oldest first. Builds of one version keep the order in which they were named."""
    opened = [open_request(request, settings, say) for request in settings.mlir_opt or [None]]
    found = {compiler.identity: compiler for compiler in opened}
    return sorted(told_apart(list(found.values())), key=_age)


def told_apart(compilers: Sequence[Compiler]) -> list[Compiler]:
    """Builds with the same name get the start of their hash after it."""
    names = [compiler.name for compiler in compilers]
    return [
        replace(c, given_name=f"{c.name}+{c.identity[:6]}") if names.count(c.name) > 1 else c
        for c in compilers
    ]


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
    given_name: str = ""

    @property
    def name(self) -> str:
        return self.given_name or self.label

    @classmethod
    def of(cls, compiler: Compiler) -> "CompilerRef":
        return cls(
            compiler.path, compiler.identity, compiler.label, compiler.limits, compiler.given_name
        )


@lru_cache(maxsize=16)
def load(ref: CompilerRef) -> Compiler:
    compiler = open_compiler(locate(str(ref.path)), ref.limits)
    if compiler.identity != ref.identity:
        raise InputError(
            f"a worker has another build at {ref.path} than the one the run began with"
        )
    return replace(compiler, label=ref.label, given_name=ref.given_name)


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
            pipeline += compiler.validation.pipeline(compiler.validation.narrowed(options))
        elif info := compiler.passes.get(name):
            pipeline += (compiler.named_pass(name, info.known(options)),)
    return pipeline


def scope_for(compilers: Sequence[Compiler], wanted: Sequence[str]) -> Scope:
    """What any of the compilers has. Each is given the programs that it can say."""
    operators = {name for compiler in compilers for name in compiler.operators}
    return scope_of(operators, compilers[-1].spelling.release, wanted)
