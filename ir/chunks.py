"""Cuts text that holds many programs into its parts, without parsing it."""

import re

from ir.printer import print_trailer

# mlir-opt splits at the marker wherever it stands. Before more dashes or words, which would
# leave it a chunk that cannot parse, the marker is taken for the comment that it must be.
_SEPARATOR = re.compile(r'// -----[ \t\r]*+(?:\n|\Z|(?=//|func\.func @|module [{@]|"\w+\.))')
_SIBLING = re.compile(r'^  (?:module|"builtin\.module")', re.MULTILINE)
_ALIAS_DEFINITION = re.compile(r"^([#!][\w$]++) = .*+\n?", re.MULTILINE)
_ALIAS_USE = re.compile(r"[#!][\w$]++")
_BLOB_DEFINITION = re.compile(r'^ {6}(\S+): "0x\w*+"', re.MULTILINE)
_BLOB_USE = re.compile(r"dense_resource<([^<>\n]++)>")


def split_chunks(text: str) -> list[tuple[int, str]]:
    """The parts between `// -----` markers, each with the number of its first line."""
    chunks = []
    line, start = 1, 0
    for marker in _SEPARATOR.finditer(text):
        chunks.append((line, text[start : marker.start()]))
        line += text.count("\n", start, marker.end())
        start = marker.end()
    return [*chunks, (line, text[start:])]


def split_modules(output: str) -> list[str]:
    """The modules within the one that mlir-opt printed, each with the definitions that it needs."""
    starts = [match.start() for match in _SIBLING.finditer(output)]
    if not starts:
        return []
    end = output.find("\n}", starts[-1]) + 1 or len(output)
    modules = [output[start:stop] for start, stop in zip(starts, [*starts[1:], end], strict=True)]
    outside = output[: starts[0]] + output[end:]
    definitions = _ALIAS_DEFINITION.finditer(outside)
    if aliases := {match[1]: (match.start(), match[0]) for match in definitions}:
        modules = [_aliases_used(module, aliases) + module for module in modules]
    if blobs := {match[1]: match[0] for match in _BLOB_DEFINITION.finditer(outside)}:
        modules = [module + _blobs_used(module, blobs) for module in modules]
    return modules


def _aliases_used(module: str, aliases: dict[str, tuple[int, str]]) -> str:
    used: dict[str, tuple[int, str]] = {}
    texts = [module]
    while texts:
        for name in _ALIAS_USE.findall(texts.pop()):
            if name in aliases and name not in used:
                used[name] = aliases[name]
                texts.append(aliases[name][1])
    return "".join(definition for _, definition in sorted(used.values()))


def _blobs_used(module: str, blobs: dict[str, str]) -> str:
    names = dict.fromkeys(_BLOB_USE.findall(module))
    return print_trailer([blobs[name] for name in names if name in blobs])
