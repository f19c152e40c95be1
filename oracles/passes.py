"""The table of passes: what each takes and gives, where it nests, and whether it keeps values.

A pass with no row is held to keep values. A compiler is only given the passes and options that it
lists, so one table serves every release.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from itertools import takewhile

VALIDATE = "tosa-validate"
ATTACH_TARGET = "tosa-attach-target"
CANONICALIZE = "canonicalize"
BUFFERIZE = "one-shot-bufferize"
ALLOCATE = "empty-tensor-to-alloc-tensor"  # Older releases cannot bufferize without it.


class Level(IntEnum):
    """How far a program has been lowered."""

    TOSA = auto()
    TENSORS = auto()  # linalg on tensors
    BUFFERS = auto()  # linalg on memrefs
    AFFINE = auto()
    PARALLEL = auto()  # scf.parallel
    SCF = auto()
    BRANCHES = auto()  # the cf dialect
    LLVM = auto()


class Role(Enum):
    REWRITE = auto()  # stays at its level
    LOWERING = auto()  # may refuse what it cannot lower
    VALIDATION = auto()
    TOOL = auto()  # tests or checks the compiler, or writes files; fuzzed only if a user names it


@dataclass(frozen=True)
class Row:
    takes: tuple[Level, ...] = (Level.TOSA,)  # the levels at which it has work to do
    gives: Level | None = None  # None if the level stays
    role: Role = Role.REWRITE
    nested: bool = False  # goes inside func.func, unless the user says otherwise
    # It changes values or signatures by design, if this pattern is found in its options.
    lossy: str | None = None
    approximates: bool = False  # all that it loses is the accuracy of floats
    needs: str = ""  # options without which its output cannot be run
    options: tuple[tuple[str, ...], ...] = ()  # worth trying: one from each group, "" for none
    weight: int = 1  # how often it is drawn as a later pass; 0 for never
    trusts_verifier: bool = False  # reads shapes and attributes without checking them
    packaged: bool = False  # a pipeline of several passes
    goes_last: bool = False  # other passes at its level expect to come before it
    follows: str = ""  # the pass that gives it something to work on


TOSA, TENSORS, BUFFERS, AFFINE, PARALLEL, SCF, BRANCHES, LLVM = Level
_ALWAYS = ""
_LOOPS = (AFFINE, PARALLEL, SCF)
_ANY = (TOSA, TENSORS, BUFFERS, *_LOOPS)


def _values(option: str, values: str, *, or_default: bool = True) -> tuple[str, ...]:
    return ("",) * or_default + tuple(f"{option}={value}" for value in values.split())


def _switches(options: str) -> tuple[tuple[str, ...], ...]:
    return tuple(("", option) for option in options.split())


def _lowering(takes: Level, gives: Level, *, nested: bool = False, needs: str = "") -> Row:
    return Row((takes,), gives, Role.LOWERING, nested, needs=needs, weight=0)


def _at(level: Level, *options: tuple[str, ...], weight: int = 1, needs: str = "") -> Row:
    """An optimization of each function."""
    return Row((level,), nested=True, needs=needs, options=options, weight=weight)


_TOOL = Row(role=Role.TOOL, lossy=_ALWAYS, weight=0)
_RETYPES = Row(nested=True, lossy=_ALWAYS)
_PACKAGED_LOWERING = Row((TOSA,), TENSORS, Role.LOWERING, weight=0, packaged=True)
_INEXACT = Row(_LOOPS, lossy=_ALWAYS, approximates=True, weight=0)

# In the order in which a compiler would run them.
_ON_TOSA = {
    "tosa-arith-const-to-tosa-const": _at(TOSA),
    "tosa-infer-shapes": Row(nested=True, trusts_verifier=True),
    "tosa-make-broadcastable": _at(TOSA),
    "tosa-optional-decompositions": _at(TOSA),
    "tosa-layerwise-constant-fold": _at(TOSA),
    "tosa-reduce-transposes": _at(TOSA),
    "tosa-convert-integer-type-to-signless": _RETYPES,
    "tosa-narrow-f64-to-f32": _RETYPES,
    "tosa-narrow-i64-to-i32": _RETYPES,
    "iree-tosa-convert-i48-to-i64": _RETYPES,
    "iree-tosa-strip-signedness": _RETYPES,
    ATTACH_TARGET: Row(role=Role.VALIDATION),
    VALIDATE: Row(role=Role.VALIDATION),
    "iree-tosa-verify-compiler-input-legality": _TOOL,
    "test-tosa-op-availability": _TOOL,
    "tosa-test-quant-utils": _TOOL,
    "tosa-serialize": _TOOL,
    "tosa-serialize-json": _TOOL,
    "tosa-deserialize": _TOOL,
    "tosa-deserialize-json": _TOOL,
}

# Between them, these leave no TOSA.
_FROM_TOSA = {
    "tosa-to-scf": _lowering(TOSA, TENSORS),
    "tosa-to-linalg-named": _lowering(TOSA, TENSORS, nested=True),
    "tosa-to-linalg": Row((TOSA,), TENSORS, Role.LOWERING, nested=True, trusts_verifier=True),
    "tosa-to-tensor": Row((TOSA,), TENSORS, Role.LOWERING, trusts_verifier=True),
    "tosa-to-arith": _lowering(TOSA, TENSORS, needs="include-apply-rescale"),
}

_OTHER_LOWERINGS = {
    "tosa-to-mlprogram": _lowering(TOSA, TENSORS),
    "tosa-to-linalg-pipeline": _PACKAGED_LOWERING,
    "iree-tosa-to-linalg-ext": _lowering(TOSA, TENSORS, nested=True),
    "iree-tosa-input-transformation-pipeline": _PACKAGED_LOWERING,
    ALLOCATE: _lowering(TENSORS, TENSORS),
    BUFFERIZE: Row(
        (TENSORS,),
        BUFFERS,
        Role.LOWERING,
        needs="bufferize-function-boundaries allow-return-allocs allow-return-allocs-from-loops"
        " create-deallocs=0",
        options=(
            _values("function-boundary-type-conversion", "identity-layout-map " * 3),
            ("", "", "", "copy-before-write", "analysis-heuristic=top-down"),
        ),
        weight=0,
    ),
    "convert-linalg-to-affine-loops": _lowering(BUFFERS, AFFINE, nested=True),
    "convert-linalg-to-parallel-loops": _lowering(BUFFERS, PARALLEL, nested=True),
    "convert-linalg-to-loops": _lowering(BUFFERS, SCF, nested=True),
    "lower-affine": _lowering(AFFINE, SCF),
    "convert-scf-to-cf": _lowering(SCF, BRANCHES),
    "convert-func-to-llvm": _lowering(BRANCHES, LLVM),
    "convert-to-llvm": _lowering(BRANCHES, LLVM),
    "test-lower-to-llvm": Row((BUFFERS,), LLVM, Role.LOWERING, weight=0, packaged=True),
}

_GENERIC = {
    CANONICALIZE: Row(_ANY, options=(("", "", "top-down=false"),), weight=3, trusts_verifier=True),
    "cse": Row(_ANY),
    "sccp": Row(_ANY),
    "inline": Row((TOSA,)),
    "loop-invariant-code-motion": Row((TOSA, PARALLEL, SCF)),
    "loop-invariant-subset-hoisting": Row((TOSA, TENSORS)),
    "control-flow-sink": Row((TOSA, SCF)),
    "remove-dead-values": Row((TOSA, TENSORS, SCF)),
    "symbol-dce": Row((TOSA,), weight=0),
    # These remove functions that a caller outside the module could be using.
    "symbol-privatize": _TOOL,
    "duplicate-function-elimination": _TOOL,
}

_LATER = {
    "linalg-fuse-elementwise-ops": _at(TENSORS, weight=4),
    "linalg-fold-unit-extent-dims": _at(TENSORS, *_switches("use-rank-reducing-slices"), weight=3),
    "linalg-generalize-named-ops": _at(TENSORS, weight=2),
    "linalg-specialize-generic-ops": _at(TENSORS, weight=3),
    "linalg-morph-ops": _at(TENSORS, ("named-to-category", "named-to-generic", "generic-to-named")),
    "linalg-inline-scalar-operands": _at(TENSORS),
    "linalg-fold-into-elementwise": _at(TENSORS),
    "linalg-named-op-conversion": _at(TENSORS),
    "simplify-depthwise-conv": _at(TENSORS),
    "linalg-detensorize": _at(TENSORS, *_switches("aggressive-mode")),
    "convert-tensor-to-linalg": Row((TENSORS,)),
    "fold-tensor-subset-ops": _at(TENSORS),
    "eliminate-empty-tensors": Row((TENSORS,), weight=2),
    "buffer-hoisting": _at(BUFFERS),
    "buffer-loop-hoisting": _at(BUFFERS),
    "promote-buffers-to-stack": _at(BUFFERS),
    "buffer-deallocation-pipeline": Row((BUFFERS,), packaged=True, goes_last=True),
    "optimize-allocation-liveness": Row(
        (BUFFERS,), nested=True, goes_last=True, follows="buffer-deallocation-pipeline"
    ),
    "normalize-memrefs": Row((BUFFERS, AFFINE)),
    "drop-equivalent-buffer-results": Row((BUFFERS,)),
    "fold-memref-alias-ops": Row(_LOOPS),
    "flatten-memref": Row((SCF,)),
    "affine-loop-fusion": _at(
        AFFINE,
        ("", "", "maximal", "fusion-maximal"),
        _values("mode", "greedy producer sibling"),
        weight=6,
    ),
    "affine-loop-tile": _at(
        AFFINE, _values("tile-size", "2 3 4"), *_switches("separate"), weight=3
    ),
    "affine-loop-unroll": _at(
        AFFINE,
        _values("unroll-factor", "2 3"),
        *_switches("cleanup-unroll unroll-up-to-factor"),
        weight=2,
    ),
    "affine-loop-unroll-jam": _at(AFFINE, _values("unroll-jam-factor", "2 3"), weight=2),
    "affine-loop-coalescing": _at(AFFINE, weight=2),
    "affine-loop-normalize": _at(AFFINE, *_switches("promote-single-iter")),
    "affine-loop-invariant-code-motion": _at(AFFINE, weight=3),
    "affine-scalrep": _at(AFFINE, weight=3),
    "affine-parallelize": _at(AFFINE, _values("max-nested", "1")),
    "affine-simplify-structures": _at(AFFINE),
    "affine-data-copy-generate": _at(AFFINE, needs="generate-dma=false fast-mem-space=0", weight=3),
    "affine-super-vectorize": _at(
        AFFINE, _values("virtual-vector-size", "2 4 2,4", or_default=False), weight=3
    ),
    "affine-simplify-min-max": Row((AFFINE,), nested=True, follows="affine-loop-tile"),
    "convert-vector-to-scf": Row(
        (AFFINE,), options=_switches("full-unroll"), follows="affine-super-vectorize"
    ),
    "scf-parallel-loop-fusion": _at(PARALLEL, weight=3),
    "scf-parallel-loop-tiling": _at(
        PARALLEL,
        _values("parallel-loop-tile-sizes", "2 1,4 2,3 3,2,2", or_default=False),
        *_switches("no-min-max-bounds"),
        weight=4,
    ),
    "scf-parallel-loop-specialization": Row((PARALLEL,), follows="scf-parallel-loop-tiling"),
    "scf-parallel-for-to-nested-fors": _at(PARALLEL),
    "scf-for-loop-peeling": _at(SCF, *_switches("peel-front"), weight=2),
    "scf-for-loop-range-folding": _at(SCF, weight=2),
    "scf-for-loop-specialization": _at(SCF),
    "scf-for-loop-canonicalization": _at(SCF),
    "scf-for-to-while": _at(SCF),
    "affine-raise-from-memref": _at(SCF),
    "mem2reg": _at(SCF),
    "sroa": _at(SCF),
    "arith-expand": Row((SCF,), options=_switches("include-bf16"), weight=2),
    "arith-unsigned-when-equivalent": _at(SCF),
    "int-range-optimizations": _at(SCF, weight=2),
    "arith-int-range-narrowing": _at(
        SCF, _values("int-bitwidths-supported", "8,16,32 32", or_default=False), weight=2
    ),
    # Early, it leaves valid loops whose bounds no pass can see through.
    "convert-arith-to-llvm": Row((PARALLEL, SCF), weight=2),
    "convert-math-to-funcs": Row((SCF,), options=(("convert-ctlz",),)),
    "math-expand-ops": Row(
        (SCF,),
        lossy="^$|tanh|pow",
        approximates=True,
        options=(("ops=ceil,ctlz,roundeven,rsqrt",),),
    ),
    "test-expand-math": _INEXACT,
    "test-math-polynomial-approximation": _INEXACT,
    "test-math-algebraic-simplification": _INEXACT,
    "arith-emulate-wide-int": Row(_LOOPS, lossy=_ALWAYS, weight=0),
    "buffer-results-to-out-params": Row((BUFFERS,), lossy=_ALWAYS, weight=0),
}

TABLE: dict[str, Row] = _ON_TOSA | _FROM_TOSA | _OTHER_LOWERINGS | _GENERIC | _LATER
TOSA_LOWERINGS = tuple(_FROM_TOSA)
GENERIC_PASSES = tuple(_GENERIC)
_NO_ROW = Row(weight=0)


def row_of(name: str) -> Row:
    return TABLE.get(name, _NO_ROW)


def is_lowering(name: str) -> bool:
    return row_of(name).role is Role.LOWERING


def is_later(name: str) -> bool:
    """Whether it only has work to do once TOSA has been lowered."""
    return TOSA not in row_of(name).takes


def is_tosa_pass(name: str) -> bool:
    """Whether it is written for TOSA. Of a pass with no row, only its name can tell."""
    if name in TABLE:
        return not is_later(name) and name not in _GENERIC
    return "tosa" in name.split("-")


def is_lossy(name: str, options: str = "") -> bool:
    pattern = row_of(name).lossy
    return pattern is not None and re.search(pattern, options) is not None


def comes_after_lowering(name: str | None, pipeline: Sequence[str]) -> bool:
    """Whether the pass, where it first stands among these, is given code that is no longer TOSA."""
    if name is None or is_tosa_pass(name):
        return False
    return is_later(name) or any(map(is_lowering, takewhile(name.__ne__, pipeline)))
