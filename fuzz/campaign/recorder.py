"""Writes what replay and reduction show to the corpus, and to what each compiler is known for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from corpus import states
from corpus.history import nights
from corpus.records import Finding, Reproducer, State, Status
from corpus.store import Corpus
from fuzz.campaign.cache import Answer, answer_key
from fuzz.campaign.plan import Plan, Tally
from fuzz.campaign.reduce_job import Reduced
from fuzz.campaign.subject import Subject
from fuzz.dedup.avoidance import Prediction
from fuzz.dedup.known import LOOK_ALIKE, Fingerprint, Suppression
from oracles.kinds import Kind

NOT_REPLAYED = "findings not replayed, for lack of time"
_DISMISSED = "comes from a failure that is not worth reporting"


class Recorder:
    def __init__(
        self, plan: Plan, corpus: Corpus, subjects: Sequence[Subject], tally: Tally
    ) -> None:
        self._plan, self._corpus, self._subjects, self._tally = plan, corpus, subjects, tally
        runs = nights(corpus.runs())
        self._last_builds = runs[-1].builds if runs else ()
        identity = subjects[-1].compiler.identity
        # The suite's outcomes are those of the last other build that was fuzzed.
        earlier = [run for run in runs if run.builds[-1] != identity]
        self._last_good = "an earlier build"
        if plan.baseline:
            self._last_good = plan.baseline.name
        elif earlier:
            self._last_good = f"{earlier[-1].compilers[-1]} (build {earlier[-1].builds[-1][:10]})"
        # A finding is marked fixed only at the end, as the run may meet its bug in another case.
        self._passing: dict[str, list[str]] = {}  # lines of builds, by finding id

    def after_replay(self, findings: Sequence[Finding], baseline: Subject | None) -> None:
        everyone = [baseline, *self._subjects] if baseline else self._subjects
        for finding in findings:
            key = answer_key(finding.reproducer)
            if any(key not in subject.build.answers for subject in everyone):
                self._tally.skipped[NOT_REPLAYED] += 1
                continue
            answers = {subject: subject.build.answers[key] for subject in everyone}
            finding = self._corpus.update(finding.id, partial(self._moved_on, answers))
            if baseline:
                is_regression = finding.regression and answers[baseline].status is Status.PASSES
                if answers[baseline].status is Status.FAILS:  # A change under trial fixes nothing.
                    self._passing.pop(finding.id, None)
            else:
                tonight = self._subjects[-1].compiler.identity
                is_regression = (
                    finding.regression and finding.reproducer.compiler_identity == tonight
                )
            for subject in self._subjects:
                if fingerprint := answers[subject].fingerprint:
                    self._learn(subject, finding, fingerprint, is_regression)
                if answers[subject].status is Status.FAILS:
                    self._tally.hits[finding.id] += 0
                    self._raise_alarms(finding, subject, is_broken=is_regression and bool(baseline))
        for subject in self._subjects:
            live = {"", *subject.known.owners.values()}
            cached = (each for each in subject.build.suppressions if each.finding in live)
            subject.known = subject.known.with_suppressions(cached)

    def _moved_on(self, answers: dict[Subject, Answer], finding: Finding) -> Finding:
        statuses = {subject.compiler.name: answer.status for subject, answer in answers.items()}
        finding = states.with_answers(finding, statuses)
        # Of two builds of one version, the later one speaks for the line.
        for line, answer in {s.compiler.label: answers[s] for s in self._subjects}.items():
            if answer.status is Status.FAILS:
                finding = states.after_failing(finding, line)
            elif answer.status is Status.PASSES:
                self._passing.setdefault(finding.id, []).append(line)
            own = finding.reproducer
            if answer.fingerprint and not own.failure and line == own.compiler:  # from format 1
                own = replace(own, failure=answer.fingerprint.symptom)
                finding = replace(finding, reproducer=own)
        return finding

    def record(self, subject: Subject, reduced: Reduced) -> bool:
        """Whether it is a new finding."""
        original, fingerprint = reduced.original, reduced.fingerprint
        known = subject.regressions if original.passed_before else subject.known
        id, is_new = known.owners.get(fingerprint.signature, ""), False
        if reduced.reproducer:
            id, is_new = self._record(subject, reduced, reduced.reproducer)
        reason = LOOK_ALIKE if id else reduced.reason or _DISMISSED
        if id:
            self._tally.hits[id] += not is_new
        else:
            self._tally.skipped[reason] += 1
        learned = [
            Suppression(each.kind, each.symptom, fingerprint.features, id, reason)
            for each in [fingerprint, *_other_form(original.fingerprint)]
        ]
        if original.passed_before:
            subject.regressions = subject.regressions.with_suppressions(learned)
        if id or not original.passed_before:
            subject.known = subject.known.with_suppressions(learned)
        return is_new

    def _record(self, subject: Subject, reduced: Reduced, own: Reproducer) -> tuple[str, bool]:
        last_good = self._last_good if reduced.original.passed_before else ""
        known_as = subject.known.owners.get(own.signature)
        owner = self._corpus.get(known_as) if known_as else self._corpus.owner(own.signature)
        if owner and (suffix := self._sets_apart(owner, subject, bool(last_good))):
            own, known_as = replace(own, signature=f"{own.signature} | {suffix}"), None
        own = replace(own, seed=self._plan.seed)
        finding, is_new = self._corpus.record(own, known_as, last_good)
        if own.compiler in self._passing.get(finding.id, ()):  # The bug was never gone.
            del self._passing[finding.id]
            finding = self._corpus.update(finding.id, partial(replace, reproducer=own))
        is_own_case = answer_key(finding.reproducer) == answer_key(own)
        if is_own_case or last_good:
            note = partial(self._with_history, subject, reduced, last_good, is_own_case)
            finding = self._corpus.update(finding.id, note)
        for other, (status, fingerprint) in zip(self._subjects, reduced.answers, strict=True):
            other.build.answers[answer_key(own)] = Answer(status, fingerprint)
            if fingerprint:
                self._learn(other, finding, fingerprint, bool(last_good) and other is subject)
        if is_new:
            self._tally.new.append(finding.id)
        self._raise_alarms(finding, subject, is_broken=bool(last_good))
        return finding.id, is_new

    def _sets_apart(self, owner: Finding, subject: Subject, passed_before: bool) -> str | None:
        """Why a failure with a finding's signature is another finding all the same."""
        compiler, state = subject.compiler, states.state_on(owner, subject.compiler.label)
        is_tonights = owner.id in self._tally.new or owner.id in subject.regressions.owners.values()
        if passed_before and not is_tonights and owner.state is not State.FIXED:
            return f"since {compiler.identity[:10]}"
        answer = subject.build.answers.get(answer_key(owner.reproducer))
        if state is None and answer and answer.status is Status.PASSES:
            return f"on {compiler.label}"
        return None

    def _with_history(
        self, subject: Subject, reduced: Reduced, last_good: str, is_own: bool, finding: Finding
    ) -> Finding:
        """Notes what earlier builds did with the case."""
        answers = {self._plan.baseline.name: Status.PASSES} if self._plan.baseline else {}
        for other, (status, _) in zip(self._subjects, reduced.answers, strict=True):
            answers[other.compiler.name] = status
        if is_own:
            finding = states.with_answers(finding, answers)
        if last_good:
            return replace(
                finding, regression=True, last_good=last_good, on_last_build=Status.PASSES
            )
        *earlier, _ = answers.values()
        if subject.compiler.identity in self._last_builds:
            return replace(finding, on_last_build=Status.FAILS)
        if subject is self._subjects[-1] and earlier and earlier[-1] is not Status.NOT_APPLICABLE:
            return replace(finding, on_last_build=earlier[-1])
        return finding

    def _learn(
        self, subject: Subject, finding: Finding, fingerprint: Fingerprint, is_regression: bool
    ) -> None:
        subject.known = subject.known.with_finding(finding.id, fingerprint)
        if is_regression:
            subject.regressions = subject.regressions.with_finding(finding.id, fingerprint)
        if fingerprint.kind.is_fatal:
            fatal = Prediction(fingerprint.features, fingerprint.kind is Kind.HANG)
            subject.avoidance = subject.avoidance.with_pattern(fatal)

    def _raise_alarms(self, finding: Finding, subject: Subject, *, is_broken: bool) -> None:
        if State.MUTED in (finding.state, self._corpus.head(finding.id).state):
            return
        is_back = states.state_on(finding, subject.compiler.label) is State.REGRESSED
        is_steady = finding.reproducer.reproduction_rate == 1
        for ids, applies in (
            (self._tally.regressed, is_back),
            (self._tally.broken, is_broken and is_steady),
        ):
            if applies and finding.id not in ids:
                ids.append(finding.id)

    def finish(self) -> None:
        for id, lines in self._passing.items():
            before = self._corpus.get(id).state
            after = self._corpus.update(id, partial(_after_passing, lines)).state
            if after is State.FIXED and before is not State.FIXED:
                self._tally.fixed.append(id)


def _after_passing(lines: Sequence[str], finding: Finding) -> Finding:
    for line in lines:
        finding = states.after_passing(finding, line)
    return finding


def _other_form(original: Fingerprint) -> list[Fingerprint]:
    """A bug may show in another way in a batch. Among several operators, that proves nothing."""
    return [original] if original.kind.is_fatal or len(original.features.parts) == 1 else []
