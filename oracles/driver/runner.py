"""Lowers what the TOSA passes leave to LLVM, and runs it."""

from oracles.driver.compiler import Compiler
from oracles.driver.passes import Pass, Pipeline
from oracles.driver.process import Completed

ENTRY_FLAGS = ("-e", "main", "-entry-point-result=void")

# The passes changed names over the releases; a binary is given those that it has.
_TO_LLVM = (
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "convert-arith-to-llvm",
    "convert-index-to-llvm",
    "convert-memref-to-llvm",
    "finalize-memref-to-llvm",
    "convert-func-to-llvm",
    "convert-cf-to-llvm",
    "convert-ub-to-llvm",
    "reconcile-unrealized-casts",
)
_BUFFERIZE = "one-shot-bufferize"
_BUFFERIZE_OPTIONS = (
    "bufferize-function-boundaries",
    "allow-return-allocs",
    "allow-return-allocs-from-loops",
)


def can_run(compiler: Compiler) -> bool:
    return compiler.runner is not None and _BUFFERIZE in compiler.passes


def to_llvm(compiler: Compiler) -> Pipeline:
    offered = compiler.passes[_BUFFERIZE].options
    options = [option for option in _BUFFERIZE_OPTIONS if option in offered]
    if "create-deallocs" in offered:
        options.append("create-deallocs=0")
    return (
        Pass("cse"),  # Removes the shape constants that the lowerings leave behind.
        Pass("empty-tensor-to-alloc-tensor"),
        Pass(_BUFFERIZE, " ".join(options)),
        *(Pass(name) for name in _TO_LLVM if name in compiler.passes),
    )


def run_module(compiler: Compiler, llvm_text: str) -> Completed:
    assert compiler.runner is not None
    libraries = ",".join(map(str, compiler.runner.libraries))
    argv = [str(compiler.runner.path), *ENTRY_FLAGS, f"-shared-libs={libraries}", "-O0"]
    return compiler.start(argv, llvm_text, compiler.limits)
