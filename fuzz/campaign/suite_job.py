"""Runs the suite's entries on a new build. Only those whose outcome has changed are judged."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from corpus.records import short_id
from corpus.suite import Entry
from fuzz.campaign.classify import Classified, Context, classify
from fuzz.campaign.entries import case_of
from fuzz.campaign.reach import Reach
from fuzz.compilers import load
from fuzz.dedup.features import ANY_UNRANKED, parts_of
from fuzz.triage.replay import STRAY_ENDS
from ir.errors import InputError
from oracles.case import Case, Failure, Observation
from oracles.checks import crash, diagnose
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.coverage import coverage_of
from oracles.driver.outcomes import Accepted, Crashed, Outcome, Rejected
from oracles.driver.pipelines import check_pipeline
from oracles.kinds import Kind
from oracles.meaning import has_one_meaning
from oracles.observe import observe
from oracles.spec.rules import Layer

CANNOT_BE_SAID = "suite programs that this build has no syntax or pass for"
ACCEPTED, REJECTED, FATAL = "accepted", "rejected", "fatal"
_OPERATOR = re.compile(r'"([\w.]+)"\(')
# A resource gets a number after its name if another input of the batch has taken the name.
_RESOURCE_NAME = re.compile(r"dense_resource<\w+>")
_ALIKE = 6  # crashes at one site, after which programs with their operators wait until later


@dataclass
class SuiteResult:
    run: int = 0
    changed: list[Entry] = field(default_factory=list)  # with their new outcomes
    postponed: list[Entry] = field(default_factory=list)  # as they would likely crash alike
    unrun: list[Entry] = field(default_factory=list)  # for lack of time
    dropped: list[Entry] = field(default_factory=list)
    suspicious: list[Case] = field(default_factory=list)  # changed, though no oracle objects
    classified: Classified = field(default_factory=Classified)
    reach: Reach = field(default_factory=Reach)


def run_suite(
    context: Context, entries: Sequence[Entry], covered: Reach, postpones: bool
) -> SuiteResult:
    compiler = load(context.compiler)
    if time.time() > context.deadline:
        return SuiteResult(unrun=list(entries))
    commands = {(entry.passes, entry.flags) for entry in entries}
    usable = {command for command in commands if _takes(compiler, *command)}
    result = SuiteResult(dropped=[e for e in entries if (e.passes, e.flags) not in usable])
    entries = [entry for entry in entries if (entry.passes, entry.flags) in usable]
    checked = [entry for entry in entries if entry.checked]
    outcomes, checked_blocks = _covering(checked, compiler, covered.checked_blocks, postpones)
    others = [entry for entry in entries if not entry.checked]
    more, blocks = _covering(others, compiler, covered.blocks | checked_blocks, postpones)
    outcomes |= more
    result.reach = Reach(blocks | checked_blocks, checked_blocks)
    result.run = len(outcomes)
    result.postponed = [entry for entry in entries if entry.id not in outcomes]
    changed = [entry for entry in entries if outcomes.get(entry.id, entry.outcome) != entry.outcome]
    _judge_changed(changed, outcomes, context, result)
    result.classified.skipped[CANNOT_BE_SAID] += len(result.dropped)
    return result


def _takes(compiler: Compiler, passes: str, flags: Sequence[str]) -> bool:
    try:
        check_pipeline([f"--pass-pipeline=builtin.module({passes})", *flags], compiler)
    except InputError:
        return False
    return True


def _covering(
    entries: Sequence[Entry], compiler: Compiler, known: frozenset[int], postpones: bool
) -> tuple[dict[str, str], frozenset[int]]:
    """The outcomes, and the blocks that are new."""
    if not entries or (coverage := coverage_of(compiler)) is None:
        return outcomes_of(entries, compiler, postpones), frozenset()
    coverage.reset(known)
    outcomes = outcomes_of(entries, compiler, postpones)
    coverage.stop()
    return outcomes, coverage.take_blocks()


def _judge_changed(
    entries: Sequence[Entry], outcomes: dict[str, str], context: Context, result: SuiteResult
) -> None:
    compiler = load(context.compiler)
    judged = judge(entries, compiler)
    result.dropped += [entry for entry in entries if entry.id not in judged]
    # A release may spell an operator in a new way.
    respelled = [
        msgspec.structs.replace(entry, text=judged[entry.id].text)
        for entry in entries
        if entry.id in judged and judged[entry.id].text != entry.text
    ]
    outcomes |= outcomes_of(respelled, compiler)
    passed_before = set()
    for entry in entries:
        if (seen := judged.get(entry.id)) is None:
            continue
        failure = diagnose(seen)
        if failure and _passed_before(entry, seen, failure):
            passed_before.add(id(seen))
        elif not failure and isinstance(seen.compiled, Accepted):
            result.suspicious.append(seen.case)
        entry = msgspec.structs.replace(entry, text=seen.text)
        result.changed.append(with_outcome(entry, outcomes[entry.id], seen, failure))
    result.classified = classify(judged.values(), context, lambda seen: id(seen) in passed_before)


def judge(entries: Sequence[Entry], compiler: Compiler) -> dict[str, Observation]:
    """With every oracle, by id. Leaves out those that cannot be spelled for this compiler."""
    cases = {entry.id: case for entry in entries if (case := case_of(entry))}
    observations = observe(list(cases.values()), Batch(compiler, chunk_size=16))
    return {id: seen for id, seen in zip(cases, observations, strict=True) if seen}


def with_outcome(entry: Entry, outcome: str, seen: Observation, failure: Failure | None) -> Entry:
    is_read = isinstance(seen.reread, Accepted) or all(map(is_validation, entry.pipeline))
    checked = (
        is_read
        and isinstance(seen.compiled, Accepted)
        and not (seen.unchecked or failure)
        and has_one_meaning(seen.verdict)
    )
    kind = failure.kind if failure else None
    return msgspec.structs.replace(entry, outcome=outcome, failure=kind, checked=checked)


def _passed_before(entry: Entry, seen: Observation, failure: Failure) -> bool:
    """Whether the last build was put to the test that this one fails, and passed it."""
    if not entry.outcome or entry.failure not in (None, Kind.MISSING_CHECK):
        return False
    match failure.kind:
        case Kind.MISSING_CHECK:
            return entry.outcome.startswith(REJECTED)
        case Kind.FALSE_REJECT:
            return entry.outcome.startswith(ACCEPTED)
        case Kind.WRONG_RESULT if not entry.checked:
            return False
    # Such programs make compilers read stray memory, so passing once may have been luck.
    is_risky = seen.broken(Layer.STRUCTURE) or any(t & ANY_UNRANKED for _, t in parts_of(seen))
    is_sharp = failure.kind is Kind.CRASH and not failure.signature.startswith(STRAY_ENDS)
    return is_sharp or not is_risky


def outcomes_of(
    entries: Sequence[Entry], compiler: Compiler, postpones: bool = False
) -> dict[str, str]:
    """By id: how the compiler ended, and a hash of what it printed. No text is parsed here."""
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.pipeline, entry.flags, entry.outcome.startswith(ACCEPTED)].append(entry)
    outcomes: dict[str, Outcome] = {}
    for (_, _, was_accepted), group in groups.items():
        batch = Batch(compiler, 64 if was_accepted else 1)
        outcomes |= _compile(group, replace(batch, max_fatal=_ALIKE) if postpones else batch)
    outputs = {id: each.output for id, each in outcomes.items() if isinstance(each, Accepted)}
    reread = Batch(compiler, max_fatal=3 * _ALIKE).verify(list(outputs.values()))
    unparsable = {id for id, o in zip(outputs, reread, strict=True) if o and o != Accepted()}
    return {id: _digest(each) + " unparsable" * (id in unparsable) for id, each in outcomes.items()}


def _compile(entries: list[Entry], batch: Batch) -> dict[str, Outcome]:
    """One crash in a common operator must not use up the time that the other entries need."""
    outcomes: dict[str, Outcome] = {}
    crashing: dict[str, list[set[str]]] = defaultdict(list)  # each program's operators, by site
    while entries:
        pipeline, flags = entries[0].pipeline, entries[0].flags
        texts = [entry.text for entry in entries]
        # With no shortcut, or one invalid output would get its whole chunk printed in generic form.
        results = batch.compile(texts, pipeline, flags)
        for entry, outcome in zip(entries, results, strict=True):
            if outcome:
                outcomes[entry.id] = outcome
            if outcome and not isinstance(outcome, Accepted | Rejected):
                site = crash.site(outcome.crash) if isinstance(outcome, Crashed) else ""
                crashing[site].append(set(_OPERATOR.findall(entry.text)))
        common = [set.intersection(*each) for each in crashing.values() if len(each) >= _ALIKE]
        entries = [
            entry
            for entry in entries
            if any(results)
            and entry.id not in outcomes
            and not any(ops.issubset(_OPERATOR.findall(entry.text)) for ops in common)
        ]
    return outcomes


def _digest(outcome: Outcome) -> str:
    if isinstance(outcome, Accepted):
        return f"{ACCEPTED} {short_id(_RESOURCE_NAME.sub('', outcome.output))}"
    return f"{REJECTED} {short_id(outcome.message)}" if isinstance(outcome, Rejected) else FATAL
