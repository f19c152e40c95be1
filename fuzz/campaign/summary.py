"""The record of a campaign."""

from corpus.history import nights
from corpus.records import CoverageSummary, RunSummary
from corpus.store import Corpus
from fuzz.campaign.plan import Plan, Tally
from fuzz.compilers import offer_of
from generators.pipelines import fuzzed_passes
from oracles.spec.rules import RULES


def summary_of(
    plan: Plan,
    tally: Tally,
    corpus: Corpus,
    started: str,
    seconds: float,
    coverage: CoverageSummary | None,
) -> RunSummary:
    fuzzes = not plan.only_replays
    names = (name for compiler in plan.compilers for name in fuzzed_passes(offer_of(compiler)))
    last_builds = next((run.builds for run in reversed(nights(corpus.runs()))), ())
    return RunSummary(
        started=started,
        seconds=round(seconds, 1),
        seed=plan.seed,
        cases=tally.cases,
        compilers=tuple(compiler.name for compiler in plan.compilers),
        new=tuple(tally.new),
        fixed=tuple(tally.fixed),
        regressed=tuple(tally.regressed),
        operators={name: tally.operators[name] for name in sorted(plan.scope.operators) if fuzzes},
        rules={rule: tally.rules[rule] for rule in sorted(RULES) if fuzzes},
        passes={name: 0 for name in names if fuzzes and plan.fuzzes(name)} | tally.passes,
        builds=tuple(compiler.identity for compiler in plan.compilers),
        last_build=last_builds[-1] if last_builds else None,
        baseline=plan.baseline.name if plan.baseline else None,
        broken=tuple(tally.broken),
        hits=dict(sorted(tally.hits.items())),
        skipped={
            reason: count
            for reason, count in sorted(tally.skipped.items(), key=lambda item: (-item[1], item[0]))
            if count
        },
        suite_programs=tally.suite_programs,
        suite_changed=tally.suite_changed,
        coverage=coverage,
    )
