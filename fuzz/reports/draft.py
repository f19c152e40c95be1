"""A bug report for a person to check and then file with LLVM."""

from corpus.records import Finding
from fuzz.reports.details import command, evidence, evidence_heading, releases
from fuzz.reports.text import fenced, markdown_text
from oracles.kinds import Kind

_EXPECTED = {
    Kind.CRASH: "`mlir-opt` crashes on this input. It should succeed, or report an error.",
    Kind.WRONG_RESULT: "The compiled program does not compute what the input does.",
    Kind.INVALID_OUTPUT: "The input is accepted, but the output does not verify or parse.",
    Kind.HANG: "`mlir-opt` runs past its limit of time, memory or output on this small input.",
    Kind.FALSE_REJECT: "This input is refused, although it is valid or with no diagnostic.",
    Kind.MISSING_CHECK: "This input is accepted. It should be refused with a diagnostic.",
}


def draft_report(finding: Finding) -> str:
    sighting = finding.sighting
    parts = [f"# [mlir][tosa] {markdown_text(sighting.title)}", _EXPECTED[sighting.kind]]
    if sighting.pass_name:
        parts.append(f"The pass at fault is {markdown_text(sighting.pass_name)}.")
    if sighting.rule:
        parts.append(
            "The input breaks a rule of the TOSA specification, which tosafuzz calls "
            f"{markdown_text(sighting.rule)}."
        )
    if len(finding.ops) > len(sighting.ops):
        parts.append(f"It was seen on {markdown_text(', '.join(finding.ops))}.")
    if sighting.reproduction_rate < 1:
        parts.append(f"It is flaky, and shows in {sighting.reproduction_rate:.0%} of runs.")
    parts += [
        "### To reproduce",
        "Save this as `case.mlir`:",
        fenced(sighting.case, "mlir"),
        fenced(command(sighting, "case.mlir"), "sh"),
    ]
    if shown := evidence(sighting):
        parts += [f"### {evidence_heading(sighting)}", fenced(shown)]
    parts += ["### Version", fenced(sighting.compiler_version or sighting.compiler)]
    if len(finding.releases) > 1:
        parts.append(f"By release: {markdown_text(releases(finding))}.")
    parts.append("A fuzzer, tosafuzz, found and reduced this case.")
    return "\n\n".join(parts)
