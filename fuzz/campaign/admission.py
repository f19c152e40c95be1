"""Picks the cases of a fuzz job that would add to the suite: a new block, or a new feature."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

import msgspec

from corpus.suite import Entry
from fuzz.campaign.entries import entry_of
from fuzz.campaign.suite_job import ACCEPTED, judge, outcomes_of, with_outcome
from fuzz.dedup.features import ALL_CONSTANT, ANY_DYNAMIC, modes_of, parts_of
from fuzz.reduction.step import main_ops
from ir.types import Tensor
from oracles.case import Case, Observation
from oracles.checks import diagnose
from oracles.diagnostics import diagnostic_key
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.coverage import Input
from oracles.driver.outcomes import Accepted, Rejected
from oracles.driver.passes import Pipeline
from oracles.meaning import has_one_meaning
from oracles.passes import is_later

_FEATURES_A_JOB = 80
_PROGRAMS_A_LATER_PASS = 4
_TOSA_OP = re.compile(r"\btosa\.(?!const|shape<)\w+")


class Covered(NamedTuple):
    blocks: frozenset[int]
    features: frozenset[int]


class Candidate(NamedTuple):
    entry: Entry | None  # None for a case that ends the process, which the suite does not keep
    blocks: frozenset[int]


def candidates_among(
    observations: Sequence[Observation],
    reached: Mapping[Input, frozenset[int]],
    known_features: frozenset[int],
    compiler: Compiler,
) -> tuple[list[Candidate], list[Observation]]:
    """The candidates, and what was seen when each was put to every oracle."""
    blocks, entries = defaultdict[str, frozenset[int]](frozenset), dict[str, Entry]()
    candidates = []
    sources = _sources(observations) if reached else {}
    for (text, pipeline), new in reached.items():
        seen = sources.get((text, pipeline)) or sources.get((text, ()))
        if seen and text != seen.text:  # It was that case's output, being parsed again.
            pipeline = seen.case.pipeline
        outcome = seen and (seen.compiled if pipeline == seen.case.pipeline else seen.verified)
        if seen is None or not isinstance(outcome or seen.verified, Accepted | Rejected):
            candidates.append(Candidate(None, new))
            continue
        entry = entry_of(_through(pipeline, seen.case), seen.text)
        entries[entry.id] = msgspec.structs.replace(entry, outcome=_expected(outcome))
        blocks[entry.id] |= new
    for feature, seen in _new_features(observations, known_features).items():
        entry = entry_of(seen.case, seen.text)
        expected = _expected(seen.compiled or seen.verified)
        entries[entry.id] = msgspec.structs.replace(entry, outcome=expected, feature=feature)

    outcomes = outcomes_of(list(entries.values()), compiler)
    judged = judge(list(entries.values()), compiler)
    for id, entry in entries.items():
        again = judged.get(id)
        failure = diagnose(again) if again else None
        if again is None or (failure and failure.kind.is_fatal) or outcomes[id].startswith("fatal"):
            candidates.append(Candidate(None, blocks[id]))
        else:
            candidates.append(
                Candidate(with_outcome(entry, outcomes[id], again, failure), blocks[id])
            )
    return candidates, list(judged.values())


def _through(pipeline: Pipeline, case: Case) -> Case:
    is_own = pipeline == case.pipeline
    return case if is_own else replace(case, pipeline=pipeline, under_test=frozenset())


def _expected(outcome: object) -> str:
    return ACCEPTED if isinstance(outcome, Accepted) else ""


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
        yield (diagnostic_key(outcome.message),)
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
        traits = parts_of(seen)[-1][1]
        form = (
            (elements, modes_of(seen), bool(traits & ANY_DYNAMIC)) if is_in_spec else elements[:1]
        )
        yield pipeline[0].name, ops[0].name, len(ops), bool(traits & ALL_CONSTANT), form


def _was_rewritten(text: str, output: str) -> bool:
    return _TOSA_OP.findall(text) != _TOSA_OP.findall(output)
