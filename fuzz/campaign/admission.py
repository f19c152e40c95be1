"""Picks the cases of a fuzz job that would add to the suite: a new block, or a new feature."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace as replace_fields

from corpus.suite import Entry
from fuzz.campaign.entries import entry_of
from fuzz.campaign.reach import Reach
from fuzz.campaign.suite_job import ACCEPTED, FATAL, judge, outcomes_of, with_outcome
from fuzz.dedup.features import ALL_CONSTANT, ANY_DYNAMIC, modes_of, parts_of
from fuzz.reduction.step import main_ops
from ir.elements import describe
from ir.types import Tensor
from oracles.case import Observation
from oracles.checks import diagnose
from oracles.diagnostics import diagnostic_key, split_operator
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.coverage import Input, coverage_of
from oracles.driver.outcomes import Accepted, Rejected
from oracles.meaning import has_one_meaning
from oracles.observe import shortcut_flags
from oracles.passes import is_later, is_lowering, row_of
from oracles.unchecked import Unchecked

_FEATURES_A_JOB = 80
_PROGRAMS_A_LATER_PASS = 4
_MERELY_SKIPPED = frozenset({Unchecked.LOOKS_UNCHANGED, Unchecked.NOT_RUN})
_TOSA_OP = re.compile(r"\btosa\.(?!const|shape<)\w+")


class Candidate(NamedTuple):
    entry: Entry | None  # None for a case that ends the process, which the suite does not keep
    reach: Reach
    is_telling: bool = False  # it passes, and not just because all of its results are zero


@contextmanager
def watching(
    compiler: Compiler, known: frozenset[int] | None
) -> Iterator[dict[Input, frozenset[int]]]:
    """Afterwards, holds the new blocks of each input of a batch. With `known` None, it is off."""
    found: dict[Input, frozenset[int]] = {}
    if coverage := None if known is None else coverage_of(compiler):
        coverage.reset(known or ())
    yield found
    if coverage:
        found |= coverage.take()
        coverage.stop()


def candidates_among(
    observations: Sequence[Observation],
    blocks: Mapping[Input, frozenset[int]],
    covered: Reach,
    compiler: Compiler,
) -> tuple[list[Candidate], list[Observation]]:
    """The candidates, and what was seen when each was put to every oracle."""
    sources = _sources(observations)
    found = [(_entry_for(input, sources), Reach(blocks=new)) for input, new in blocks.items()]
    for input, new in _checked_blocks(observations, covered.checked_blocks, compiler).items():
        found.append((_entry_for(input, sources), Reach(checked_blocks=new)))
    for feature, seen in _new_features(observations, covered.features).items():
        entry = _entry_for((seen.text, seen.case.pipeline), sources)
        found.append(
            (entry and replace_fields(entry, feature=feature), Reach(features=frozenset([feature])))
        )

    entries = {entry.id: entry for entry, _ in found if entry}
    reaches = defaultdict[str, Reach](Reach)
    for entry, reach in found:
        reaches[entry.id if entry else ""] |= reach
    outcomes = outcomes_of(list(entries.values()), compiler)
    judged = judge(list(entries.values()), compiler)
    kept = {
        id: with_outcome(entries[id], outcomes[id], seen, diagnose(seen))
        for id, seen in judged.items()
        if outcomes[id] != FATAL
    }
    candidates = [
        Candidate(kept.get(id), reach, id in kept and _is_telling(kept[id], judged[id]))
        for id, reach in reaches.items()
    ]
    return candidates, list(judged.values())


def _is_telling(entry: Entry, seen: Observation) -> bool:
    last = seen.execution or seen.interpretation
    is_trivial = last is not None and not any(each.values.any() for each in last.run.expected)
    return not entry.failure and not is_trivial


def _checked_blocks(
    observations: Sequence[Observation], known: frozenset[int], compiler: Compiler
) -> dict[Input, frozenset[int]]:
    """Compiles again the cases that would show a fault, as others may have got to a block first."""
    texts = defaultdict(list)
    for seen in observations:
        is_valid = isinstance(seen.compiled, Accepted) and not seen.verdict.violations
        if is_valid and _MERELY_SKIPPED.issuperset(seen.unchecked) and not seen.case.under_test:
            texts[seen.case.pipeline, seen.case.extra_flags].append(seen.text)
    with watching(compiler, known) as found:
        for (pipeline, flags), group in texts.items() if coverage_of(compiler) else ():
            Batch(compiler).compile(group, pipeline, flags + shortcut_flags(pipeline))
    return found


def _entry_for(input: Input, sources: Mapping[Input, Observation]) -> Entry | None:
    text, pipeline = input
    seen = sources.get(input) or sources.get((text, ()))
    if seen is None:
        return None
    if text != seen.text:  # It was that case's output, being parsed again.
        pipeline = seen.case.pipeline
    is_own = pipeline == seen.case.pipeline
    outcome = (is_own and seen.compiled) or seen.verified
    if not isinstance(outcome, Accepted | Rejected):
        return None
    case = seen.case if is_own else replace(seen.case, pipeline=pipeline, under_test=frozenset())
    expected = ACCEPTED if isinstance(outcome, Accepted) else ""
    return replace_fields(entry_of(case, seen.text), outcome=expected)


def _sources(observations: Sequence[Observation]) -> dict[Input, Observation]:
    """The case behind each text that the compiler was given."""
    sources: dict[Input, Observation] = {}
    for seen in observations:
        sources.setdefault((seen.text, ()), seen)
        sources[seen.text, seen.case.pipeline] = seen
        if isinstance(seen.compiled, Accepted):
            sources.setdefault((seen.compiled.output, ()), seen)
    return sources


def _new_features(
    observations: Sequence[Observation], known: frozenset[int]
) -> dict[int, Observation]:
    found: dict[int, Observation] = {}
    for seen in observations:
        if len(found) >= _FEATURES_A_JOB:
            break
        for parts in _features(seen):
            feature = crc32(repr(parts).encode())
            if feature not in known and feature not in found and not diagnose(seen):
                found[feature] = seen
    return found


def _features(seen: Observation) -> Iterator[tuple[object, ...]]:
    """What a case shows that blocks do not: a message, or one operator's types under a pass."""
    outcome, pipeline = seen.compiled or seen.verified, seen.case.pipeline
    if isinstance(outcome, Rejected) and outcome.message:
        # A pass has few messages, which it gives for any operator and any list of extensions.
        of_pass = split_operator(outcome.message)[1].partition("[")[0]
        yield (diagnostic_key(of_pass if seen.compiled else outcome.message),)
    if not isinstance(seen.compiled, Accepted) or not has_one_meaning(seen.verdict):
        return
    if later := [step.name for step in pipeline if is_later(step.name)]:
        yield later[0], len(seen.ops) % _PROGRAMS_A_LATER_PASS
        return
    ops = main_ops(seen.case.program)
    if len({op.name for op in ops}) != 1 or len(ops) > 2:
        return
    elements = [
        value.type.element
        for value in ops[-1].operands[:2] + ops[-1].results[:1]
        if isinstance(value.type, Tensor)
    ]
    is_in_spec = not seen.verdict.violations
    if pipeline and all(map(is_validation, pipeline)):
        if is_in_spec and len(ops) == 1:
            yield "validated", ops[0].name, elements
    elif len(pipeline) == 1 and _was_rewritten(seen.text, seen.compiled.output):
        name, traits = pipeline[0].name, parts_of(seen)[-1][1]
        if row_of(name).packaged:
            return
        # Most passes fold as they go, with the same code.
        rewrite = ("fold", is_lowering(name)) if traits & ALL_CONSTANT else (name, len(ops))
        if is_in_spec and not traits & ANY_DYNAMIC:
            yield *rewrite, ops[0].name, elements, modes_of(seen)
        else:
            yield *rewrite, ops[0].name, is_in_spec, [describe(each).kind for each in elements[:1]]


def _was_rewritten(text: str, output: str) -> bool:
    return _TOSA_OP.findall(text) != _TOSA_OP.findall(output)
