"""What every write-up of a finding says."""

import re

from corpus.records import Finding, Reproducer, State, Status
from fuzz.dedup.circumstances import program_text
from fuzz.dedup.groups import group_of
from fuzz.dedup.priority import priority_of
from fuzz.reports.references import crashing_function
from fuzz.reports.runs import history_of
from fuzz.reports.shell import command
from fuzz.reports.text import clip, prompted

# What LLVM prints around every stack, its signal handler, and frames that are a bare address.
_BOILERPLATE = re.compile(
    r"^(?:PLEASE submit a bug report.*|Stack dump without symbol names.*"
    r"|.*\bllvm::sys::(?:PrintStackTrace|RunSignalHandlers)\(.*|\d+ +\S+ +0x[0-9a-f]+)\n",
    re.M,
)


def case_text(reproducer: Reproducer) -> str:
    """For reading: the command and the evidence are shown beside it."""
    return clip(program_text(reproducer), lines=200, width=2000)


def evidence(reproducer: Reproducer) -> str:
    """The first difference of a wrong result, else the start of what the compiler printed."""
    if difference := reproducer.difference:
        values = {
            "input": difference.inputs,
            "expected": difference.expected,
            "actual": difference.actual,
        }
        rows = [f"{name + ':':<9} {value}" for name in values for value in values[name]]
        return clip("\n".join([difference.first, *rows]))
    return clip(_BOILERPLATE.sub("", reproducer.output))


def evidence_heading(reproducer: Reproducer) -> str:
    return "First difference" if reproducer.difference else "Compiler output"


def facts(finding: Finding) -> dict[str, str]:
    reproducer = finding.reproducer
    rate = reproducer.reproduction_rate
    good, is_new = finding.last_good or "an earlier build", finding.state is State.NEW
    rows = {
        "Priority": priority_of(reproducer),
        "Group": group_of(reproducer),
        "Operators": ", ".join(finding.ops),
        "Pass": reproducer.pass_name,
        "Function": crashing_function(reproducer),
        "Rule": reproducer.rule,
        "Found on": reproducer.compiler
        + ("" if reproducer.seed is None else f", seed {reproducer.seed}"),
        "Compilers": by_compiler(finding),
        "First bad": first_bad(finding),
        "Regression": f"{good} gets this right" if finding.regression else None,
        "History": history_of(finding) if is_new and not finding.regression else None,
        "Flaky": f"fails in {rate:.0%} of tries" if rate < 1 else None,
        "Hits": f"{finding.count:,}, from {finding.first_seen[:10]} to {finding.last_seen[:10]}",
        "Note": finding.note,
    }
    return {name: value for name, value in rows.items() if value}


def by_compiler(finding: Finding) -> str:
    return "; ".join(f"{name}: {status}" for name, status in finding.releases.items())


def first_bad(finding: Finding) -> str | None:
    """The first compiler that fails after the last one that passes."""
    answers = [each for each in finding.releases.items() if each[1] is not Status.NOT_APPLICABLE]
    good = [index for index, (_, status) in enumerate(answers) if status is Status.PASSES]
    return answers[good[-1] + 1][0] if good and good[-1] + 1 < len(answers) else None


def plain_text(finding: Finding, case: str) -> str:
    reproducer = finding.reproducer
    sections = [
        "\n".join(f"{name + ':':<11} {value}" for name, value in facts(finding).items()),
        prompted(command(reproducer, case)),
        case_text(reproducer),
    ]
    if shown := evidence(reproducer):
        sections.append(f"{evidence_heading(reproducer)}:\n{shown}")
    return "\n\n".join(sections)
