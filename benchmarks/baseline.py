"""A simple fuzzer to compare with.

It changes one to three sizes, types or numbers in the text of a valid one-operator program, gives
that to a process of its own with random TOSA passes, and looks for crashes.
"""

import re
import time
from random import Random

from fuzz.compilers import offer_of, pipeline_of, scope_for
from generators.choices import seeded
from generators.pipelines import fuzzed_passes
from generators.programs import generate_many
from generators.style import Style
from oracles.case import Case
from oracles.checks.crash import site
from oracles.driver.alone import Alone
from oracles.driver.compiler import Compiler
from oracles.driver.outcomes import Crashed
from oracles.observe import spelled_text

_VALID = Style(lengths=(1,), off_spec_types=0, off_spec_forms=0, dynamic=0, faulty=0)
_CHANGES = [
    (r"(?<=[<x])\d+(?=x)", ("?", "?", "0", "1", "2", "7")),
    (r"(?<=tensor<)(?:[\d?]+x)+", ("*x", "", "2x", "?x?x")),
    (r"(?<=[<x])(?:i\d+|b?f\d+)(?=>)", ("i1", "i8", "ui8", "i32", "i64", "f16", "f32", "f64")),
    (r"(?<=[ \[<])-?\d+(?=[,\]> ])", ("0", "-1", "1", "2", "9", "2147483647")),
]


def changed(text: str, random: Random) -> str:
    pattern, options = random.choice(_CHANGES)
    if not (matches := list(re.finditer(pattern, text))):
        return text
    match, new = random.choice(matches), random.choice(options)
    start, end = text.rfind("tensor<", 0, match.start() + 1), text.find(">", match.start()) + 1
    if start < 0 or ">" in text[start : match.start()]:
        return text[: match.start()] + new + text[match.end() :]
    # A type is changed wherever it stands, or the file would not parse.
    return text.replace(
        text[start:end], text[start : match.start()] + new + text[match.end() : end]
    )


def crash_sites(compiler: Compiler, seed: int, seconds: float) -> tuple[dict[str, float], int]:
    """When each site was first met, and the number of cases."""
    random, began, sites, cases = Random(seed), time.time(), dict[str, float](), 0
    passes = fuzzed_passes(offer_of(compiler))
    for program, _ in generate_many(seeded(seed), scope_for([compiler], ()), _VALID):
        if time.time() > began + seconds:
            break
        if text := spelled_text(Case(program), compiler):
            for _ in range(random.randint(1, 3)):
                text = changed(text, random)
            chosen = [(name, "") for name in random.sample(passes, random.randint(1, 3))]
            (outcome,) = Alone(compiler).compile([text], pipeline_of(chosen, compiler))
            cases += 1
            if isinstance(outcome, Crashed):
                sites.setdefault(site(outcome.crash), time.time() - began)
    return sites, cases
