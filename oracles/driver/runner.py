"""Takes a pipeline's output the rest of the way to the LLVM dialect, and runs it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Accepted, Outcome, Rejected, outcome_of
from oracles.driver.passes import Pass, Pipeline, to_flags
from oracles.driver.process import Completed, Limits
from oracles.passes import ALLOCATE, BUFFERIZE, TOSA_LOWERINGS, row_of

ENTRY_FLAGS = ("-e", "main", "-entry-point-result=void")

# In order: each pass, what calls for it, and what it may leave for those after it.
# Passes changed names over the releases, and a compiler is given those that it has.
_TO_LLVM = {
    "cse": ("tosa.const_shape", ""),  # The lowerings leave these behind, unused.
    ALLOCATE: ("tensor", ""),
    BUFFERIZE: ("tensor", "linalg memref arith"),
    "convert-bufferization-to-memref": ("bufferization", "memref scf arith"),
    "convert-linalg-to-loops": ("linalg", "scf affine memref arith"),
    "convert-vector-to-scf": ("vector", "scf affine memref arith"),
    "expand-strided-metadata": ("memref", "affine arith"),
    "lower-affine": ("affine", "scf memref arith"),
    "convert-scf-to-cf": ("scf", "cf arith"),
    "arith-expand": ("arith.ceildivsi arith.ceildivui arith.floordivsi", ""),
    "convert-vector-to-llvm": ("vector", "arith ub"),
    "convert-math-to-llvm": ("math", ""),
    "convert-math-to-libm": ("math", "func arith"),
    "convert-arith-to-llvm": ("arith", ""),
    "convert-index-to-llvm": ("index", ""),
    "convert-memref-to-llvm": ("memref", ""),
    "finalize-memref-to-llvm": ("memref", ""),
    "convert-func-to-llvm": ("func", ""),
    "convert-cf-to-llvm": ("cf", ""),
    "convert-ub-to-llvm": ("ub", ""),
    "reconcile-unrealized-casts": ("builtin func memref arith", ""),
}
_LEFT_BY_TOSA = ("tosa.const_shape", "tensor", "scf", "math", "index")
_OPERATION = re.compile(r'\n *+(?:%[^=\n]*+= )?"?([a-z_]++\.[\w.]++)')
_TENSOR_VALUE = re.compile(r"\n(?![^\n]*global)[^\n]*tensor<")
_JIT_FAILURE = re.compile(r"LLVM ERROR|Running pass|JIT session error")


class Ran(NamedTuple):
    """What became of a text that has its own @main."""

    stdout: str = ""
    log: str = ""
    added: Pipeline = ()  # the passes that followed the given ones
    died: bool = False  # the compiled code crashed or did not end
    refusal: Outcome | None = None  # of the compiler or the runner, if the code never ran


def can_run(compiler: Compiler) -> bool:
    return compiler.runner is not None and BUFFERIZE in compiler.passes


def operations_in(text: str) -> set[str]:
    """The names of the operations that a compiler printed, but for `module`, `call`, `return`."""
    return set(_OPERATION.findall(f"\n{text}"))


def has_tosa(operations: set[str]) -> bool:
    return any(name.startswith("tosa.") and name != "tosa.const_shape" for name in operations)


def not_in_llvm_dialect(text: str) -> list[str]:
    return sorted(name for name in operations_in(text) if not name.startswith("llvm."))


def needed_pass(name: str, compiler: Compiler) -> Pass:
    """The pass, with the options without which its output cannot be run."""
    return compiler.named_pass(name, compiler.passes[name].known(row_of(name).needs))


def missing_lowerings(pipeline: Pipeline, compiler: Compiler) -> Pipeline:
    """TOSA's lowerings, from the first that the pipeline lacks. Each feeds those after it."""
    lowerings = [needed_pass(name, compiler) for name in TOSA_LOWERINGS if name in compiler.passes]
    for index, wanted in enumerate(lowerings):
        if not any(s.name == wanted.name and wanted.options in s.options for s in pipeline):
            return tuple(lowerings[index:])
    return ()


def missing_passes(output: str, pipeline: Pipeline, compiler: Compiler) -> Pipeline:
    """What takes the output of a pipeline to the LLVM dialect."""
    operations = operations_in(output)
    left = operations | {name.partition(".")[0] for name in operations}
    if _TENSOR_VALUE.search(output):
        left.add("tensor")
    passes: list[Pass] = []
    if has_tosa(operations):
        passes += missing_lowerings(pipeline, compiler)
        left.update(_LEFT_BY_TOSA)
    for name, (causes, leaves) in _TO_LLVM.items():
        if name in compiler.passes and not left.isdisjoint(causes.split()):
            passes.append(needed_pass(name, compiler))
            left.update(leaves.split())
    return tuple(passes)


def without_added(pipeline: Pipeline, culprit: str | None) -> Pipeline:
    """The pipeline, less the passes at its end that `missing_passes` would put back."""
    while pipeline and (last := pipeline[-1]).name in _TO_LLVM and last.name != culprit:
        if not set(last.options.split()) <= set(row_of(last.name).needs.split()):
            break
        pipeline = pipeline[:-1]
    return pipeline


def run_text(text: str, pipeline: Pipeline, flags: Sequence[str], compiler: Compiler) -> Ran:
    """Compiles and runs with the very commands that a user would type. Needs `can_run`."""
    added: Pipeline = ()
    outcome = outcome_of(compiler.run([*to_flags(pipeline), *flags], text))
    if isinstance(outcome, Accepted) and (
        added := missing_passes(outcome.output, pipeline, compiler)
    ):
        outcome = outcome_of(compiler.run([*to_flags(pipeline + added), *flags], text))
    if not isinstance(outcome, Accepted):
        return Ran(added=added, refusal=outcome)
    if left := not_in_llvm_dialect(outcome.output):
        return Ran(added=added, refusal=Rejected(f"no pass lowers {left[0]}"))
    completed = run_module(compiler, outcome.output, ("-O0",), compiler.limits)
    if never_started(completed):
        said = completed.stderr.strip().partition("\n")[0]
        return Ran(added=added, refusal=Rejected(f"the runner fails: {said}"))
    died = completed.returncode != 0 or completed.exceeded is not None
    return Ran(completed.stdout, completed.stderr, added, died)


def never_started(completed: Completed) -> bool:
    """Whether the runner gave up, or was stopped, for a reason other than the code that it ran."""
    if completed.interrupted:
        return True
    return not completed.stdout and (
        completed.returncode == 1 or _JIT_FAILURE.search(completed.stderr) is not None
    )


def run_module(compiler: Compiler, text: str, flags: Sequence[str], limits: Limits) -> Completed:
    assert compiler.runner is not None
    libraries = ",".join(map(str, compiler.runner.libraries))
    argv = [str(compiler.runner.path), *ENTRY_FLAGS, f"-shared-libs={libraries}", *flags]
    return compiler.start(argv, text, limits)
