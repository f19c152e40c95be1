"""Has a compiler turn MLIR bytecode into text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from fuzz.compilers import open_compilers
from fuzz.settings import Settings, load_settings
from ir.errors import InputError
from ir.spelling import NEWEST, OLDEST
from oracles.driver.compiler import Compiler
from oracles.driver.locate import find_release
from oracles.driver.outcomes import Accepted, outcome_of

_PRINT = (
    "--mlir-print-op-generic",
    "--mlir-print-debuginfo",
    "--allow-unregistered-dialect",
    "--verify-each=0",
)
_UNVERIFIED = "--mlir-very-unsafe-disable-verifier-on-parsing"


def to_text(bytecode: bytes, file: Path, compilers: Iterable[Compiler]) -> str:
    """Each compiler is tried in turn, as few releases read another's TOSA bytecode."""
    tried = []
    for compiler in compilers:
        for flags in (_PRINT, (*_PRINT, _UNVERIFIED)):
            if isinstance(outcome := outcome_of(compiler.run(flags, bytecode)), Accepted):
                return outcome.output
        tried.append(compiler.label)
    labels = ", ".join(dict.fromkeys(tried))
    raise InputError(f"{file}: is bytecode that {labels} cannot read; print it with its mlir-opt")


def installed_compilers() -> Iterator[Compiler]:
    """Those in the settings or else the default one, and then every release on this machine."""
    yield from reversed(open_compilers(load_settings(), lambda message: None))
    for release in range(NEWEST, OLDEST - 1, -1):
        if find_release(release):
            yield from open_compilers(Settings(mlir_opt=(str(release),)), lambda message: None)
