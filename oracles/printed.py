"""Runs a program that prints its own results, since a bug may need the very calls that it makes."""

import re
from collections.abc import Sequence

from ir.attributes import Dense
from ir.bits import wrap
from ir.program import Op, Program, walk
from ir.types import Tensor
from oracles import harness
from oracles.spec.interpreter import Result
from oracles.spec.printing import printed_element

_HEADER = re.compile(r"^(Unranked )?Memref base@.*", re.M)
_NUMBER = re.compile(r"-?(?:nan|inf|\d[\d.]*(?:e[-+]?\d+)?)")


def runs_by_itself(program: Program, function: Op) -> bool:
    """Whether the runner can call it, and each printer shows its values as the numbers they are."""
    body = function.regions[0]
    if function.attributes.get("sym_name") != "main" or body.arguments or body.ops[-1].operands:
        return False
    return all(
        element != "i8" and re.search(rf"[x<]{element}>|^{element}$", _type_of(op))
        for op in walk(program.ops)
        if (element := printed_element(op))
    )


def _type_of(call: Op) -> str:
    type = call.operands[0].type
    return type.element if isinstance(type, Tensor) else str(type)


def read_printed(stdout: str, expected: Sequence[Result]) -> tuple[Result, ...]:
    """Raises ValueError unless it holds one number for each that is expected."""
    words = _NUMBER.findall(_HEADER.sub("", stdout))
    if len(words) != sum(like.values.size for like in expected):
        raise ValueError("what it prints cannot be matched to its results")
    results, start = [], 0
    for like in expected:
        own, start = words[start : start + like.values.size], start + like.values.size
        if like.is_float:
            exact = Result.of(Dense(like.type._replace(element="f64"), tuple(map(float, own))))
            result = harness.blurred(exact._replace(type=like.type, signed_zeros=False))
        else:
            values = tuple(wrap(int(word), like.type.element) for word in own)
            result = Result.of(Dense(like.type, values))
        results.append(result._replace(scalar=like.scalar))
    return tuple(results)


def check_lines(expected: Sequence[Result]) -> str:
    """A FileCheck line for each innermost row, which every printer writes without a break."""
    lines = []
    for result in expected:
        words = [word or "{{[^,]*}}" for word in harness.patterns(result, in_bits=False)]
        length = result.values.shape[-1] if result.values.shape else 1
        for start in range(0, len(words), length):
            row = ", ".join(words[start : start + length])
            lines.append(f"// CHECK: {{{{(^|[[(]) ?}}}}{row}{{{{ ?([])]|$)}}}}\n")
    return "".join(lines)
