"""Which functions of a binary are TOSA's, and which part of TOSA each belongs to.

A linker keeps the functions of a source file together. So a function is TOSA's if it is named so,
or if it closely follows one that is, with nothing between them that belongs to another dialect.
In a stripped binary, the strings that a function quotes stand in for its name.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oracles.driver.elf import Image, Symbols

# It starts with a literal, for speed.
_TOSA = re.compile(rb"osa(?:(?<=[^a-z]tosa)|(?<=Tosa)(?<!SPIRVTosa))")
# The SPIR-V dialect has TOSA operators of its own.
_SPIRV = re.compile(rb"5spirv|spirv::|spirv\.")
_MLIR = re.compile(rb"_ZNK?4mlir")
_CONTAINER = re.compile(r"_ZN?K?(4llvm|St)")
_PRIVATE = re.compile(r"tosa|Tosa|_GLOBAL__N_|\$_")
_REACH_BYTES = 64 << 10

_DIALECT = "operator definitions"
_FILES = {"TosaOps": _DIALECT, "TosaCanonicalizations": "canonicalize"}
_METHOD = re.compile(r"_ZNK?4mlir4tosa(?:6detail)?\d+[A-Za-z\d]+?Op[A-Za-z]*\d+([a-z]\w*)")
_METHODS = {
    ("fold", "getCanonicalizationPatterns"): "canonicalize",
    ("verify",): "verifier",
    ("infer", "refine", "reify"): "shape inference",
    ("parse", "print"): "parser and printer",
    ("build", "create"): "builders",
    ("readProperties", "writeProperties"): "bytecode",
}
# A pass's factory, or a class outside MLIR's namespaces. A mangled name starts with its length.
_PASS = re.compile(
    r"_ZNK?(?:4mlir(?:4tosa)?(?=\d+(?:create|populate))|12_GLOBAL__N_1)?"
    r"(\d+)((?:create|populate)?Tosa[A-Z]\w+)"
)
_PASS_AFFIXES = re.compile(r"^(create|populate)|(Pass|Base|(Conversion)?Patterns|Pipelines)+$")


@dataclass(frozen=True)
class TosaFunction:
    start: int
    end: int
    symbol: str  # its own, or if `relation` is set, that of its class or of a neighbour
    relation: str
    component: str


def tosa_functions(image: Image) -> Iterator[TosaFunction]:
    if not len(image.starts):
        return
    symbols = image.symbols()
    named = symbols.contain(symbols.name, _TOSA) | symbols.contain(symbols.source, _TOSA)
    quoted = {} if named.any() else image.quoted_strings(_TOSA)
    quoted = {index: text for index, text in quoted.items() if not _SPIRV.search(text.encode())}
    if not named.any() and not quoted:
        return
    ours = named & ~symbols.contain(symbols.name, _SPIRV)
    ours[list(quoted)] = True
    foreign = (symbols.source > 0) | symbols.is_global & symbols.contain(symbols.name, _MLIR)
    landmark = np.maximum.accumulate(np.where(ours | foreign, np.arange(len(ours)), 0))
    inside = ours[landmark] & (image.starts - image.ends[landmark] < _REACH_BYTES)
    yield from _described(image, symbols, quoted, np.flatnonzero(inside).tolist())


def _described(
    image: Image, symbols: Symbols, quoted: dict[int, str], indices: list[int]
) -> Iterator[TosaFunction]:
    neighbour, area, previous = "", _DIALECT, -1
    for index in indices:
        if index != previous + 1:
            area = "other"
        previous = index
        start, end = int(image.starts[index]), int(image.ends[index])
        symbol, relation = symbols.text(symbols.name[index]), ""
        if _CONTAINER.match(symbol) and not _PRIVATE.search(symbol):
            continue  # One copy serves every dialect.
        if not symbol and (owner := image.class_of(start)):
            symbol, relation = owner, "in"
        elif not symbol and index in quoted:
            symbol, relation = repr(quoted[index]), "quoting"
        method = _method_component(symbol)
        source = symbols.text(symbols.source[index]).removesuffix(".cpp")
        if "Tosa" in source:
            area = _FILES.get(source) or _pass_name(source)
        elif method and symbols.is_global[index]:  # An inline one could be in any file.
            area = method
        else:
            area = _named_pass(symbol) or area
        if not symbol:
            symbol, relation = neighbour, "after"
        elif not _CONTAINER.match(symbol):
            neighbour = symbol
        yield TosaFunction(start, end, symbol, relation, method or area)


def _method_component(symbol: str) -> str | None:
    if not (method := _METHOD.match(symbol)):
        return None
    return next((part for names, part in _METHODS.items() if method[1].startswith(names)), _DIALECT)


def _named_pass(symbol: str) -> str | None:
    if not (match := _PASS.match(symbol)):
        return None
    name = match[2][: int(match[1])]
    return _DIALECT if name.endswith("Interface") else _pass_name(name)


def _pass_name(identifier: str) -> str:
    """`createTosaToSCFPass` gives `tosa-to-scf`."""
    name = _PASS_AFFIXES.sub("", identifier)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name).lower()
