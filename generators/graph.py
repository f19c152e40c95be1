"""Chooses each next operator, and the element types for it."""

import math
from functools import lru_cache

from generators.builder import Builder, element_of, sizes_of
from generators.choices import Choices
from generators.registry import GENERATORS, Generator
from generators.style import Scope, Style
from ir.program import Value
from oracles.spec import mx
from oracles.spec.operators import OPERATORS
from oracles.spec.signatures import Signature
from oracles.spec.target import Version

# Every sort that the dialect takes, with those that the spec lacks given more weight.
ELEMENTS = (
    *("i32", "f32", "i1", "i1", "i4", "i8", "i8", "i16", "i48", "i64", "i64", "f16", "bf16", "f64"),
    *("f64", "ui8", "ui8", "ui8", "ui16", "ui32", "f8E4M3FN", "f8E5M2"),
    "!quant.uniform<i8:f32, 2.500000e-01>",
    "!quant.uniform<i8:f32, 5.000000e-01:3>",
    "!quant.uniform<u8:f32, 5.000000e-01:128>",
    "!quant.uniform<i16:f32, 2.500000e-01>",
    "!quant.uniform<i32:f32, 2.500000e-01>",
)

# Operators that undo each other or can be merged, which is what rewrites look for.
_KIN = [
    [f"tosa.{name}" for name in group.split()]
    for group in (
        "exp log",
        "add sub",
        "mul intdiv reciprocal",
        "clamp maximum minimum cast",
        "concat slice pad tile",
        "reshape transpose",
        "pad conv2d depthwise_conv2d max_pool2d avg_pool2d",
        "cast_to_block_scaled cast_from_block_scaled reshape_block_scaled",
    )
]
_RANKS = (1, 2, 1, 2, 2, 3, 0, 3, 4, 1, 2, 4, 2, 1, 0, 5, 3, 6)
_COMMON = ("f32", "i32", "i8")
_MAX_ELEMENTS = 150
_BLOCKS = (mx.BLOCK, mx.BLOCK, 2 * mx.BLOCK)
_OLDER_PICKS = 5  # at least, of types that 1.0 lists for each pick of the draft's
_FAVOUR = 4  # picks of a favoured operator for each other pick


@lru_cache(maxsize=64)
def _menu(scope: Scope) -> tuple[Generator, ...]:
    """Each generator as often as its weight."""
    menu = [g for g in GENERATORS.values() if g.name in scope.operators for _ in range(g.weight)]
    favoured = [generator for generator in menu if generator.name in scope.favoured]
    repeats = max(0, _FAVOUR * len(menu) // len(favoured) - _FAVOUR - 1) if favoured else 0
    return tuple(menu + favoured * repeats)


@lru_cache(maxsize=4096)
def signatures(
    name: str, release: int, element: str | None = None, with_data: bool = False
) -> tuple[Signature, ...]:
    """Each as often as it should be picked. `element` is that of the main operand.

    `with_data` leaves out the opaque types, which only a function's arguments can have.
    """
    generator = GENERATORS[name]
    # A generator that borrows the types of another knows nothing of blocks.
    barred = mx.ELEMENTS if generator.types_of != name else mx.OPAQUE if with_data else frozenset()
    found = [
        signature
        for alike in OPERATORS[generator.types_of].by_elements.values()
        for signature in alike
        if signature.era.includes(Version.of(release), release)
        and element in (None, signature.operands[generator.main_operand])
        and (release > 16 or "i4" not in signature.operands)  # That dialect has no such type.
        and barred.isdisjoint(signature.elements)
        for _ in range(3 if signature.operands[generator.main_operand] in _COMMON else 1)
    ]
    draft = [signature for signature in found if signature.era.first is Version.DRAFT]
    older = [signature for signature in found if signature.era.first is not Version.DRAFT]
    repeats = math.ceil(_OLDER_PICKS * len(draft) / len(older)) if draft and older else 1
    return tuple(older * repeats + draft)


def _with_element(signature: Signature, old: str, new: str) -> Signature:
    return signature._replace(
        operands=tuple([new if element == old else element for element in signature.operands]),
        results=tuple([new if element == old else element for element in signature.results]),
    )


def _off_spec(choices: Choices, generator: Generator, listed: Signature, element: str) -> Signature:
    signature = _with_element(listed, listed.operands[generator.main_operand], element)
    if not listed.tied and listed.results and choices.percent(30):
        return _with_element(signature, signature.results[0], choices.pick(ELEMENTS))
    return signature


def begin(b: Builder, off_spec_types: bool = False) -> Value:
    """Adds any operator, on new inputs."""
    choices = b.choices
    generator = choices.deal(_menu(b.scope))
    signature = choices.deal(signatures(generator.name, b.scope.release, None, b.depth > 0))
    if off_spec_types:
        signature = _off_spec(choices, generator, signature, choices.pick(ELEMENTS))
    rank = min(choices.pick(_RANKS), b.scope.max_rank)
    if rank not in generator.ranks:
        rank = generator.ranks.start
    if _has_blocks(signature):
        sizes = (*[choices.pick((1, 2, 1)) for _ in range(rank - 1)], choices.pick(_BLOCKS))
    else:
        sizes = b.sizes(rank)
    x = b.tensor(sizes, signature.operands[generator.main_operand])
    return generator.generate(b, generator.name, x, signature)


def input_for(b: Builder, name: str, rank: int, off_spec_types: bool) -> Value:
    """A new main input for this operator."""
    listed = b.choices.pick(signatures(name, b.scope.release, None, True))
    element = listed.operands[GENERATORS[name].main_operand]
    return b.tensor(b.sizes(rank), b.choices.pick(ELEMENTS) if off_spec_types else element)


def apply(b: Builder, name: str, x: Value) -> Value:
    """Adds this operator, in types that the spec lists if it has any for `x`."""
    generator, release, element = GENERATORS[name], b.scope.release, element_of(x)
    listed = signatures(name, release, element, True)
    signature = b.choices.pick(listed or signatures(name, release, None, True))
    if not listed:
        signature = _off_spec(b.choices, generator, signature, element)
    return generator.generate(b, name, x, signature)


def extend(b: Builder, x: Value, off_spec_types: bool = False, kin: int = Style.kin) -> Value:
    """Adds an operator that takes `x`, often one that is kin to the one before."""
    choices, scope, sizes, element = b.choices, b.scope, sizes_of(x), element_of(x)
    if math.prod(sizes) > _MAX_ELEMENTS:
        return begin(b, off_spec_types)
    related = _related(b.ops[-1].name, scope) if b.ops else ()
    in_blocks = bool(sizes) and sizes[-1] % mx.BLOCK == 0
    for attempt in range(8):
        wants_kin = attempt < 2 and related and choices.percent(kin)
        generator = choices.pick(related if wants_kin else _menu(scope))
        if len(sizes) not in generator.ranks or len(sizes) > scope.max_rank:
            continue
        if listed := signatures(generator.name, scope.release, element, b.depth > 0):
            signature = choices.pick(listed)
        elif off_spec_types and element not in mx.ELEMENTS:
            any_listed = choices.pick(signatures(generator.name, scope.release, None, b.depth > 0))
            signature = _off_spec(choices, generator, any_listed, element)
        else:
            continue
        takes_x = signature.operands[generator.main_operand] == element
        if takes_x and (in_blocks or not _has_blocks(signature)):
            return generator.generate(b, generator.name, x, signature)
    return begin(b, off_spec_types)


def _has_blocks(signature: Signature) -> bool:
    return not mx.ELEMENTS.isdisjoint(signature.elements)


@lru_cache(maxsize=1024)
def _related(name: str, scope: Scope) -> tuple[Generator, ...]:
    kin = [other for group in _KIN if name in group for other in group if other != name]
    names = [name] * max(1, len(kin) // 2) + kin
    return tuple(GENERATORS[n] for n in names if n in scope.operators and n in GENERATORS)
