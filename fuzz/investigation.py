"""From a failure to a finding: reduce it, name it, and confirm it in a process of its own."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from corpus.export.lit import opt_command
from corpus.records import Sighting
from fuzz.case_files import (
    case_file,
    custom_texts,
    difference_of,
    flags_of,
    generic_text,
    with_plain_names,
)
from fuzz.reduction.reducer import (
    BREAKDOWNS,
    Failure,
    Reducer,
    is_same_failure,
    shows_only_if_accepted,
    with_failing_inputs,
)
from fuzz.reduction.step import Phase
from fuzz.signatures import alias_of, operators_of, pass_of, signature_of, title_of, violation_of
from fuzz.triggers import FOLDING_PASS, Trigger, trigger_of
from ir.parser import ParseError, parse
from ir.spelling import lift
from oracles.case import Case, Observation, Symptom
from oracles.checks import diagnose
from oracles.driver.alone import Alone, Backend
from oracles.driver.batch import Batch
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.outcomes import Accepted
from oracles.driver.passes import Pass, to_flags
from oracles.kinds import Kind
from oracles.observe import GENERIC, observe, prepare

FLAKY_TRIES = 10
_PASS_FAULTS = (Kind.CRASH, Kind.WRONG_RESULT, Kind.INVALID_OUTPUT, Kind.HANG)

# A signature and the operators that it was seen on.
Variant = tuple[str, tuple[str, ...]]


@dataclass(frozen=True)
class Conclusion:
    triggers: tuple[Trigger, ...]
    sighting: Sighting | None = None  # None for a known failure, and for one not confirmed


class _Reduction(NamedTuple):
    essence: Failure  # has only the operators and traits that it needs
    final: Failure | None  # to be confirmed; None if there is no need
    known_as: str = ""  # the signature, where it is not to be confirmed


def failure_of(case: Case, backend: Backend, expect_accepted: bool = False) -> Failure | None:
    (seen,) = observe([case], backend, expect_accepted=expect_accepted)
    symptom = diagnose(seen) if seen else None
    return (with_failing_inputs(seen, symptom), symptom) if seen and symptom else None


def investigate(
    failures: Sequence[Failure], reducer: Reducer, known: Collection[Variant] = ()
) -> list[Conclusion | None]:
    """A conclusion for each failure, or None where time ran out before it had one."""
    originals = [without_needless_passes(*failure) for failure in failures]
    if any(seen.case.verbatim for seen, _ in originals):
        texts = reducer.reduce(reducer.reduce(originals, Phase.PASSES), Phase.TEXT)
        reductions = [_Reduction(text, text) for text in texts]
    else:
        reductions = _reduce_programs(originals, reducer, known)
        if not reductions:
            return [None] * len(failures)
    finals = [final[0] for _, final, _ in reductions if final]
    customs = iter(custom_texts(finals, reducer.compiler))

    conclusions: list[Conclusion | None] = []
    for original, (essence, final, signature) in zip(originals, reductions, strict=True):
        if final and reducer.has_given_up(grace=0.5):
            conclusions.append(None)
            continue
        sighting = _confirm(final, next(customs), original) if final else None
        trigger = trigger_of(*essence, sighting.signature if sighting else signature)
        triggers = [trigger, replace(trigger, kind=original[1].kind, key=original[1].key)]
        if final and sighting:
            triggers.append(trigger_of(*final, sighting.signature))
        conclusions.append(Conclusion(tuple(dict.fromkeys(triggers)), sighting))
    return conclusions


def _reduce_programs(
    originals: list[Failure], reducer: Reducer, known: Collection[Variant]
) -> list[_Reduction]:
    """Empty if time ran out. Only what is not known is made as small as it can be."""
    # A further pass must not be kept just to disguise what the reducer would pass over.
    essences = replace(reducer, diagnose=diagnose).reduce(originals, Phase.PASSES)
    passed_over = [
        seen is not original and not reducer.diagnose(seen)
        for (seen, _), (original, _) in zip(essences, originals, strict=True)
    ]
    essences = reducer.reduce(essences, Phase.STRUCTURE, Phase.TRAITS)
    essences = _reduced_where(_has_passes_to_spare, essences, reducer, Phase.PASSES)
    blamed = _blame_least([_with_one_pass(f, reducer) for f in essences], reducer.compiler)
    # What a pass needed to reach the printer, the printer alone may not.
    blamed = _reduced_where(
        lambda case: case.round_trip, blamed, reducer, Phase.STRUCTURE, Phase.TRAITS
    )
    if reducer.has_given_up():
        return []
    novel: dict[Variant, int] = {}
    causes = {signature for signature, _ in known}
    for index, failure in enumerate(blamed):
        variant = variant_of(failure)
        if not (variant in known or _known_cause(failure, causes) or passed_over[index]):
            novel.setdefault(variant, index)
    smallest = reducer.reduce([blamed[index] for index in novel.values()], Phase.SIZE)
    finals = dict(zip(novel.values(), map(_with_plain_names, smallest), strict=True))
    return [
        _Reduction(essence, finals[index])
        if index in finals
        else _Reduction(essence, None, _known_cause(failure, causes) or signature_of(*failure))
        for index, (essence, failure) in enumerate(zip(essences, blamed, strict=True))
    ]


def _has_passes_to_spare(case: Case) -> bool:
    return len(case.pipeline) > 1 and not case.executed


def _reduced_where(
    is_wanted: Callable[[Case], bool], failures: list[Failure], reducer: Reducer, *phases: Phase
) -> list[Failure]:
    chosen = [index for index, (seen, _) in enumerate(failures) if is_wanted(seen.case)]
    reduced = dict(zip(chosen, reducer.reduce([failures[i] for i in chosen], *phases), strict=True))
    return [reduced.get(index, failure) for index, failure in enumerate(failures)]


def variant_of(failure: Failure) -> Variant:
    return signature_of(*failure), operators_of(*failure)


def _known_cause(failure: Failure, causes: Collection[str]) -> str | None:
    """Another form of a known bug is not worth the seconds that it takes to confirm a hang."""
    alias = alias_of(*failure) if failure[1].kind is Kind.HANG else None
    return alias if alias in causes else None


def without_needless_passes(seen: Observation, symptom: Symptom) -> Failure:
    case = seen.case
    if not symptom.in_pipeline:
        case = replace(case, pipeline=())
    executed = case.executed and symptom.kind is Kind.WRONG_RESULT
    return replace(seen, case=replace(case, executed=executed)), symptom


def _with_plain_names(failure: Failure) -> Failure:
    seen, symptom = failure
    return prepare(with_plain_names(seen.case), seen.compiler) or seen, symptom


def _with_one_pass(failure: Failure, reducer: Reducer) -> Failure:
    """Where passes only prepare the input of the last one, starts from their output."""
    seen, symptom = failure
    case, batch = seen.case, Batch(reducer.compiler, chunk_size=1)
    if case.executed:
        return _without_idle_passes(failure)
    if len(case.pipeline) < 2 or is_validation(case.pipeline[-1]):
        return failure
    (outcome,) = batch.compile([seen.text], case.pipeline[:-1], (*case.extra_flags, *GENERIC))
    try:
        program = lift(parse(outcome.output)) if isinstance(outcome, Accepted) else None
    except ParseError:
        return failure
    if program is None:
        return failure
    last = replace(with_plain_names(case), program=program, pipeline=case.pipeline[-1:])
    again = failure_of(last, batch)
    if again is None or not is_same_failure(again[1], symptom) or not reducer.diagnose(again[0]):
        return failure
    return reducer.reduce([again], Phase.STRUCTURE, Phase.TRAITS)[0]


def _without_idle_passes(failure: Failure) -> Failure:
    """Leaves out the lowerings that find nothing to lower."""
    seen, symptom = failure
    flags = (
        "--mlir-print-ir-after-all",
        "--mlir-print-ir-after-change",
        "--mlir-disable-threading",
    )
    dumps = seen.compiler.run([*to_flags(seen.case.pipeline), *flags], seen.text).stderr
    busy = tuple(
        step for step in seen.case.pipeline if re.search(rf"After .*[( ]{step.name}[){{ ]", dumps)
    )
    return replace(seen, case=replace(seen.case, pipeline=busy or seen.case.pipeline)), symptom


def _blame_least(failures: list[Failure], compiler: Compiler) -> list[Failure]:
    """Every pass prints, and most fold as they go. What that alone gets wrong is not their bug."""
    failures = list(failures)
    stand_ins = [(Pass(FOLDING_PASS),)] * (FOLDING_PASS in compiler.passes) + [()]
    for pipeline in stand_ins:
        kinds = _PASS_FAULTS if pipeline else (Kind.INVALID_OUTPUT,)
        cases = {
            index: replace(seen.case, pipeline=pipeline, executed=False, round_trip=not pipeline)
            for index, (seen, symptom) in enumerate(failures)
            if symptom.kind in kinds and seen.case.pipeline not in ((), pipeline)
        }
        observations = observe(list(cases.values()), Batch(compiler), expect_accepted=True)
        for index, seen in zip(cases, observations, strict=True):
            symptom, before = diagnose(seen) if seen else None, failures[index][1]
            same_value = before.kind is Kind.WRONG_RESULT
            if (
                seen
                and symptom
                and symptom.kind is before.kind
                and (same_value or symptom.key == before.key)
            ):
                failures[index] = with_failing_inputs(seen, symptom), symptom
    return failures


def _confirm(reduced: Failure, custom: str | None, original: Failure) -> Sighting | None:
    """The first text that fails in a process of its own: the most readable, or the original."""
    compiler, symptom = reduced[0].compiler, reduced[1]
    generic, whole = (generic_text(seen.case, compiler) for seen, _ in (reduced, original))
    forms = [replace(reduced[0].case, verbatim=text) for text in (custom, generic) if text]
    retries = forms[:1] * FLAKY_TRIES if symptom.kind is Kind.CRASH else []
    for tried, case in enumerate([*forms, *retries, replace(original[0].case, verbatim=whole)]):
        if failure := _again(case, compiler, symptom):
            rate = _reproduction_rate(case, compiler, symptom, tried > 0 and bool(retries))
            header = f"// RUN: {opt_command(flags_of(original[0].case, compiler))}\n\n"
            return _sighting(failure, case.verbatim or "", header + whole, rate)
    return None


def _again(case: Case, compiler: Compiler, like: Symptom) -> Failure | None:
    failure = failure_of(case, Alone(compiler), shows_only_if_accepted(like))
    kinds = {like.kind, failure[1].kind} if failure else set()
    return failure if len(kinds) == 1 or kinds == BREAKDOWNS else None


def _reproduction_rate(case: Case, compiler: Compiler, like: Symptom, has_passed: bool) -> float:
    """How often it fails as a user would run it, with addresses that differ each time."""
    as_for_users = replace(compiler, repeatable=False)
    if like.kind not in _PASS_FAULTS or like.kind is Kind.HANG:
        return 1.0
    if not has_passed and _again(case, as_for_users, like):
        return 1.0
    return sum(bool(_again(case, as_for_users, like)) for _ in range(FLAKY_TRIES)) / FLAKY_TRIES


def _sighting(failure: Failure, text: str, original: str, rate: float) -> Sighting:
    seen, symptom = without_needless_passes(*failure)
    compiler, violation = seen.compiler, violation_of(seen, symptom)
    return Sighting(
        kind=symptom.kind,
        signature=signature_of(seen, symptom),
        alias=alias_of(seen, symptom),
        title=title_of(seen, symptom),
        ops=operators_of(seen, symptom),
        rule=violation.rule.id if violation else None,
        pass_name=pass_of(seen),
        flags=flags_of(seen.case, compiler),
        case=case_file(seen, symptom, violation, text),
        original=original,
        output=symptom.log.replace(str(compiler.path), compiler.path.name),
        compiler=compiler.label,
        compiler_identity=compiler.identity,
        compiler_version=compiler.version,
        difference=difference_of(symptom.evidence) if symptom.evidence else None,
        reproduction_rate=rate,
    )
