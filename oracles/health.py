"""Whether a pipeline works at all. One that does not would pass for one with no bugs."""

from collections.abc import Sequence

from oracles.driver.compiler import Compiler

# Every release spells these alike. There are two, so that one operator's bug does not decide.
TRIVIAL_PROGRAMS = [
    f"func.func @f(%x: {type}) -> {type} {{\n"
    f'  %0 = "tosa.{name}"(%x) : ({type}) -> {type}\n  return %0 : {type}\n}}\n'
    for name, type in (("abs", "tensor<2xf32>"), ("bitwise_not", "tensor<2xi32>"))
]


def is_working(compiler: Compiler, flags: Sequence[str]) -> bool:
    """Whether these flags get a trivial program through."""
    runs = (compiler.run(flags, program) for program in TRIVIAL_PROGRAMS)
    return any(run.returncode == 0 and run.stdout.strip() for run in runs)
