"""A run in words, for the terminal and for every report."""

from collections import Counter
from collections.abc import Iterator, Sequence

from corpus.records import Finding, RunSummary, Status
from fuzz.reports.text import counted

_ON_LAST_BUILD = {
    Status.FAILS: "the last build had it too",
    Status.PASSES: "the last build did not have it",
}
_NOT_KNOWN = "not known whether the last build had it"


def describe_run(run: RunSummary) -> str:
    start = run.started[:16].replace("T", " ")
    work = counted(run.cases, "case") if run.cases else "a replay"
    return f"{start} UTC, {work} in {run.seconds:,.0f} s on {', '.join(run.compilers)}"


def about_the_build(run: RunSummary) -> Iterator[str]:
    if run.baseline:
        yield f"Only failures whose case passes on {run.baseline} are reported."
    if run.compiler_changed:
        yield "The compiler has changed since the run before."
    elif run.last_build:
        yield "The compiler is the same build as in the run before."
    if run.suite_programs:
        programs = counted(run.suite_programs, "program")
        yield f"Of the suite's {programs}, {run.suite_changed:,} had another outcome."


def history_of(finding: Finding) -> str:
    """For a finding that was first found in the last run."""
    return _ON_LAST_BUILD.get(finding.on_last_build or Status.NOT_APPLICABLE, _NOT_KNOWN)


def skipped_by_reason(run: RunSummary) -> list[tuple[str, int]]:
    return (+Counter(run.skipped)).most_common()


def coverage_in_words(run: RunSummary) -> str | None:
    if not run.coverage or not run.coverage.total:
        return None
    reached, total = run.coverage.reached, run.coverage.total
    return f"{reached:,} of {total:,} basic blocks of TOSA code ({reached / total:.0%})"


def closing_lines(run: RunSummary, findings: Sequence[Finding]) -> Iterator[str]:
    """What a run says on the terminal before its counts. `findings` holds at least its new ones."""
    yield from about_the_build(run)
    if run.broken:
        yield f"Broken by this build: {counted(len(run.broken), 'finding')}."
    first_found = set(run.new) - set(run.broken)
    histories = Counter(history_of(finding) for finding in findings if finding.id in first_found)
    if histories and run.last_build:
        yield f"First found in this run: {histories.total():,}."
        yield from (f"- {history}: {count:,}" for history, count in histories.most_common())
    if reached := coverage_in_words(run):
        yield f"Reached {reached}."
    if skipped := skipped_by_reason(run):
        yield "Cases skipped:"
        yield from (f"- {reason}: {count:,}" for reason, count in skipped)
