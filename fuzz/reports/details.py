"""What every write-up of a finding says."""

import shlex

from corpus.export.lit import opt_command, run_lines
from corpus.records import Finding, Sighting
from fuzz.reports.text import clip


def command(sighting: Sighting, case: str) -> str:
    """The case's RUN line, for a shell."""
    line = next(iter(run_lines(sighting.case)), opt_command(sighting.flags))
    return "%".join(part.replace("%s", shlex.quote(case)) for part in line.split("%%"))


def evidence(sighting: Sighting) -> str:
    """The first difference of a wrong result, else the start of what the compiler printed."""
    if difference := sighting.difference:
        values = {
            "input": difference.inputs,
            "expected": difference.expected,
            "actual": difference.actual,
        }
        rows = [f"{name + ':':<9} {value}" for name in values for value in values[name]]
        return clip("\n".join([difference.first, *rows]))
    return clip(sighting.output)


def evidence_heading(sighting: Sighting) -> str:
    return "First difference" if sighting.difference else "Compiler output"


def facts(finding: Finding) -> dict[str, str]:
    sighting = finding.sighting
    rate = sighting.reproduction_rate
    rows = {
        "Operators": ", ".join(finding.ops),
        "Pass": sighting.pass_name,
        "Rule": sighting.rule,
        "Found on": sighting.compiler
        + ("" if sighting.seed is None else f", seed {sighting.seed}"),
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
    sighting = finding.sighting
    sections = [
        "\n".join(f"{name + ':':<11} {value}" for name, value in facts(finding).items()),
        f"$ {command(sighting, case)}",
        clip(sighting.case, lines=200, width=2000),
    ]
    if shown := evidence(sighting):
        sections.append(f"{evidence_heading(sighting)}:\n{shown}")
    return "\n\n".join(sections)
