"""Takes cases through the spec and the compiler, one stage at a time for all of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from ir.printer import print_module, print_program
from ir.program import walk
from ir.spelling import Unspellable, spell
from oracles.case import Case, Observation
from oracles.checks.false_reject import is_packaged_lowering, is_refused_by_its_validator
from oracles.comparison import compare_all
from oracles.culprits import find_culprits
from oracles.diagnostics import diagnostic_key
from oracles.driver.alone import Backend
from oracles.driver.compiler import Compiler, is_validation
from oracles.driver.outcomes import Accepted, Outcome, Rejected
from oracles.driver.passes import Pipeline
from oracles.passes import TABLE, TOSA_LOWERINGS
from oracles.spec.rules import Layer
from oracles.spec.verifier import verify
from oracles.unchecked import Unchecked

GENERIC = ("--mlir-print-op-generic",)
_TYPED_OP = re.compile(r'(?:= "?(?!tosa.const)([\w.]+)|return).* : (.*)')
_ATTRIBUTE_RULES = ("op.attribute-length", "types.accumulator")
_UNVERIFIED = ("--verify-each=0",)
_MAX_SILENT = 20  # few enough for each to get a chunk of its own


def prepare(case: Case, compiler: Compiler) -> Observation | None:
    """The spec's verdict and the compiler's input. None if this compiler cannot say the case."""
    return next(prepare_distinct([case], compiler), None)


def prepare_distinct(cases: Iterable[Case], compiler: Compiler) -> Iterator[Observation]:
    """Leaves out the cases that this compiler cannot say, and those that have come before."""
    met: dict[str, list[Pipeline]] = defaultdict(list)
    last, last_target = None, None
    for case in cases:
        if last and last.case.program is case.program and last.case.verbatim == case.verbatim:
            text: str | None = last.text
        else:
            text, last = case.verbatim or spelled_text(case, compiler), None
        if text is not None and case.pipeline not in met[text]:
            met[text].append(case.pipeline)
            target = compiler.validation.target_of(case.pipeline)
            verdict = (
                last.verdict if last and target is last_target else verify(case.program, target)
            )
            last_target = target
            last = Observation(case, compiler, text, verdict, list(walk(case.program.ops)))
            yield last


def spelled_text(case: Case, compiler: Compiler) -> str | None:
    ops = case.program.ops
    if compiler.lacking and any(op.name in compiler.lacking for op in walk(ops)):
        return None
    try:
        spelled = spell(case.program, compiler.spelling)
    except Unspellable:
        return None
    is_module = len(ops) == 1 and ops[0].name == "builtin.module"
    return print_program(spelled) if is_module else print_module(spelled)


def observe(
    cases: Sequence[Case], backend: Backend, *, expect_accepted: bool = False
) -> list[Observation | None]:
    observations = [prepare(case, backend.compiler) for case in cases]
    run_stages([seen for seen in observations if seen], backend, expect_accepted=expect_accepted)
    return observations


def run_stages(
    observations: Sequence[Observation], backend: Backend, *, expect_accepted: bool = False
) -> None:
    """`expect_accepted` saves a process, but makes a verifier's refusal look like a pass's."""
    for seen in observations:
        seen.verified = Accepted() if expect_accepted and seen.case.pipeline else None
    run_verifier([seen for seen in observations if seen.verified is None], backend)
    run_pipelines(observations, backend)


def run_verifier(observations: Iterable[Observation], backend: Backend) -> None:
    for (_, flags), unsorted in _grouped(observations, lambda case: ((), case.extra_flags)):
        # Likely failures go together, so that they spoil few chunks.
        valid, faulty, apart = list[Observation](), list[Observation](), list[Observation]()
        for seen in unsorted:
            (
                valid if not seen.verdict.violations else apart if _ends_a_chunk(seen) else faulty
            ).append(seen)
        group = valid + faulty + apart
        outcomes = backend.verify(_texts(group), flags, len(apart))
        for seen, outcome in zip(group, outcomes, strict=True):
            seen.verified = outcome


def _ends_a_chunk(seen: Observation) -> bool:
    """A bad attribute stops the parser. Before release 21, any error stops the verifier."""
    stops_early = seen.compiler.spelling.release < 21
    return any(
        violation.rule.id in _ATTRIBUTE_RULES
        or (stops_early and violation.rule.layer is Layer.STRUCTURE)
        for violation in seen.verdict.violations
    )


def run_pipelines(observations: Iterable[Observation], backend: Backend) -> None:
    """Every later stage, for the cases that the verifier accepted."""
    ready = [
        seen
        for seen in observations
        if isinstance(seen.verified, Accepted) and (seen.case.pipeline or seen.case.round_trip)
    ]
    for seen in ready:  # A flaky failure is tried again with the same observation.
        seen.reread = seen.interpretation = seen.execution = None
        seen.unchecked.clear()
    lowered = _lower_once(ready, backend) if backend.takes_shortcuts else {}
    ready = [seen for seen in ready if not seen.unchecked]
    for (pipeline, flags), group in _grouped(ready, lambda c: (c.pipeline, c.extra_flags)):
        unverified = shortcut_flags(pipeline) if backend.takes_shortcuts else ()
        texts, passes = _texts(group), pipeline
        if all(id(seen) in lowered for seen in group):
            texts, passes = [lowered[id(seen)] for seen in group], pipeline[len(TOSA_LOWERINGS) :]
        outcomes = backend.compile(texts, passes, flags + unverified)
        for seen, outcome in zip(group, outcomes, strict=True):
            seen.compiled = outcome
        refused = [seen for seen in group if isinstance(seen.compiled, Rejected)]
        _verify_silent(refused, backend)
        if any(map(is_validation, pipeline)):
            _validate_inputs(refused, pipeline, backend)
        if is_packaged_lowering(pipeline, backend.compiler):
            _lower_plainly([seen for seen in refused if is_refused_by_its_validator(seen)], backend)
        if not unverified and not _only_validates(pipeline):
            _find_unverifiable(refused, backend)
    rewritten = [seen for seen in ready if not _only_validates(seen.case.pipeline)]
    _reread(filter(_is_worth_reading, rewritten), backend)
    _note_unread(rewritten)
    comparable = [
        seen for seen in ready if seen.case.pipeline and isinstance(seen.reread, Accepted)
    ]
    compare_all(comparable, backend)
    find_culprits(ready, lambda trials: run_pipelines(trials, backend))


@lru_cache(maxsize=256)
def _only_validates(pipeline: Pipeline) -> bool:
    return bool(pipeline) and all(map(is_validation, pipeline))


def _lower_once(observations: list[Observation], backend: Backend) -> dict[int, str]:
    """Tests of later passes all begin with TOSA's lowerings. Gives each one's output, by `id`."""
    count = len(TOSA_LOWERINGS)
    later = [
        seen
        for seen in observations
        if seen.case.under_test.difference(TOSA_LOWERINGS)
        and tuple(step.name for step in seen.case.pipeline[:-1][:count]) == TOSA_LOWERINGS
    ]
    lowered = {}
    for (first, flags), group in _grouped(later, lambda c: (c.pipeline[:count], c.extra_flags)):
        texts = list(dict.fromkeys(_texts(group)))
        outcomes = dict(zip(texts, backend.compile(texts, first, flags), strict=True))
        for seen in group:
            if isinstance(outcome := outcomes[seen.text], Accepted):
                lowered[id(seen)] = outcome.output
            elif isinstance(outcome, Rejected) and outcome.message:
                seen.compiled, seen.unchecked[Unchecked.NOT_LOWERED] = outcome, outcome.message
            elif outcome:
                seen.compiled, seen.unchecked[Unchecked.FAILS_ANYWAY] = outcome, ""
    return lowered


def _note_unread(group: list[Observation]) -> None:
    for seen in group:
        if isinstance(seen.compiled, Rejected) and not seen.output_unverifiable:
            seen.unchecked[Unchecked.REFUSED] = seen.compiled.message
        elif seen.compiled is None:
            seen.unchecked[Unchecked.NOT_COMPILED] = ""
        elif isinstance(seen.compiled, Accepted) and seen.reread is None:
            reason = (
                Unchecked.NOT_COMPILED if _is_worth_reading(seen) else Unchecked.LOOKS_UNCHANGED
            )
            seen.unchecked[reason] = ""


def shortcut_flags(pipeline: Pipeline) -> tuple[str, ...]:
    """Bad output then spoils no chunk, and shows all the same when it is printed or read again."""
    row = TABLE.get(pipeline[0].name) if len(pipeline) == 1 else None
    return _UNVERIFIED if row and not row.packaged and not is_validation(pipeline[0]) else ()


def _verify_silent(refused: list[Observation], backend: Backend) -> None:
    """A verifier that fails without a word goes unnoticed in a batch, until a pass is to run."""
    silent = [seen for seen in refused if seen.compiled == Rejected("")][:_MAX_SILENT]
    if silent and backend.takes_shortcuts:
        outcomes = backend.verify(_texts(silent), silent[0].case.extra_flags)
        for seen, outcome in zip(silent, outcomes, strict=True):
            seen.verified = outcome


def _validate_inputs(refused: list[Observation], pipeline: Pipeline, backend: Backend) -> None:
    validation = backend.compiler.validation
    strict = validation.pipeline(validation.target_of(pipeline))
    if pipeline == strict:
        outcomes: Sequence[Outcome | None] = [seen.compiled for seen in refused]
    else:
        # With other passes before it, the question is whether the same validation took the input.
        own = tuple(filter(is_validation, pipeline))
        outcomes = backend.compile(_texts(refused), strict if own == pipeline else own)
    for seen, outcome in zip(refused, outcomes, strict=True):
        seen.validated = outcome


def _lower_plainly(refused: list[Observation], backend: Backend) -> None:
    if refused:
        compiler = backend.compiler
        lowerings = tuple(compiler.named_pass(n) for n in TOSA_LOWERINGS if n in compiler.passes)
        outcomes = backend.compile(_texts(refused), lowerings)
        for seen, outcome in zip(refused, outcomes, strict=True):
            seen.lowered = outcome


def _find_unverifiable(refused: list[Observation], backend: Backend) -> None:
    """A pass may refuse its input. If it goes through unverified, it was the output that failed."""
    by_message = defaultdict(list)
    for seen in refused:
        assert isinstance(seen.compiled, Rejected)
        if not seen.compiled.message.startswith("failed to legalize"):
            by_message[diagnostic_key(seen.compiled.message)].append(seen)
    if not by_message:
        return
    case = refused[0].case
    # In a longer pipeline, a later pass must not get the chance to refuse.
    pipeline = tuple(step for step in case.pipeline if not is_validation(step))
    samples = [min(group, key=lambda seen: len(seen.text)) for group in by_message.values()]
    outcomes = backend.compile(_texts(samples), pipeline, case.extra_flags + _UNVERIFIED)
    # In a batch, a pass that complains but goes on gets the blame for a neighbour's failure.
    if pipeline != case.pipeline or backend.takes_shortcuts:
        verified = backend.compile(_texts(samples), pipeline, case.extra_flags)
        outcomes = [
            outcome if isinstance(before, Rejected) else None
            for outcome, before in zip(outcomes, verified, strict=True)
        ]
    for (message, group), outcome in zip(by_message.items(), outcomes, strict=True):
        # Unverified, bad output goes on to the next pass, which may refuse it in its own words.
        is_same = isinstance(outcome, Rejected) and diagnostic_key(outcome.message) == message
        for seen in group:
            seen.output_unverifiable = outcome is not None and not is_same


def _is_worth_reading(seen: Observation) -> bool:
    if not isinstance(seen.compiled, Accepted):
        return False
    return (
        seen.case.thorough
        or seen.case.executed
        or _TYPED_OP.findall(seen.compiled.output) != _TYPED_OP.findall(seen.text)
    )


def _reread(compiled: Iterable[Observation], backend: Backend) -> None:
    for (_, flags), group in _grouped(compiled, lambda case: ((), case.extra_flags)):
        outputs = [seen.compiled.output for seen in group if isinstance(seen.compiled, Accepted)]
        for seen, outcome in zip(group, backend.verify(outputs, flags), strict=True):
            seen.reread = outcome


def _texts(group: Iterable[Observation]) -> list[str]:
    return [seen.text for seen in group]


_Command = tuple[Pipeline, tuple[str, ...]]


def _grouped(
    observations: Iterable[Observation], command: Callable[[Case], _Command]
) -> Iterator[tuple[_Command, list[Observation]]]:
    groups = defaultdict(list)
    for seen in observations:
        groups[command(seen.case)].append(seen)
    yield from groups.items()
