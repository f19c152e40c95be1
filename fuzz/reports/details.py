"""What every write-up of a finding says."""

import shlex

from corpus.export.lit import opt_command, run_lines
from corpus.records import Finding, Reproducer
from fuzz.reports.text import clip


def command(reproducer: Reproducer, case: str) -> str:
    """The case's RUN line, for a shell."""
    line = next(iter(run_lines(reproducer.case)), opt_command(reproducer.flags))
    return "%".join(part.replace("%s", shlex.quote(case)) for part in line.split("%%"))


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
    return clip(reproducer.output)


def evidence_heading(reproducer: Reproducer) -> str:
    return "First difference" if reproducer.difference else "Compiler output"


def facts(finding: Finding) -> dict[str, str]:
    reproducer = finding.reproducer
    rate = reproducer.reproduction_rate
    rows = {
        "Operators": ", ".join(finding.ops),
        "Pass": reproducer.pass_name,
        "Rule": reproducer.rule,
        "Found on": reproducer.compiler
        + ("" if reproducer.seed is None else f", seed {reproducer.seed}"),
        "Releases": releases(finding),
        "Regression": "an older compiler gets this right" if finding.regression else None,
        "Flaky": f"fails in {rate:.0%} of tries" if rate < 1 else None,
        "Hits": f"{finding.count:,}, from {finding.first_seen[:10]} to {finding.last_seen[:10]}",
        "Note": finding.note,
    }
    return {name: value for name, value in rows.items() if value}


def releases(finding: Finding) -> str:
    return "; ".join(f"{label}: {status}" for label, status in sorted(finding.releases.items()))


def plain_text(finding: Finding, case: str) -> str:
    reproducer = finding.reproducer
    sections = [
        "\n".join(f"{name + ':':<11} {value}" for name, value in facts(finding).items()),
        f"$ {command(reproducer, case)}",
        clip(reproducer.case, lines=200, width=2000),
    ]
    if shown := evidence(reproducer):
        sections.append(f"{evidence_heading(reproducer)}:\n{shown}")
    return "\n\n".join(sections)
