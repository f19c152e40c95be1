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
    reproducer = finding.reproducer
    parts = [f"# [mlir][tosa] {markdown_text(reproducer.title)}", _EXPECTED[reproducer.kind]]
    if reproducer.pass_name:
        parts.append(f"The pass at fault is {markdown_text(reproducer.pass_name)}.")
    if reproducer.rule:
        parts.append(
            "The input breaks a rule of the TOSA specification, which tosafuzz calls "
            f"{markdown_text(reproducer.rule)}."
        )
    if len(finding.ops) > len(reproducer.ops):
        parts.append(f"It was seen on {markdown_text(', '.join(finding.ops))}.")
    if reproducer.reproduction_rate < 1:
        parts.append(f"It is flaky, and shows in {reproducer.reproduction_rate:.0%} of runs.")
    parts += [
        "### To reproduce",
        "Save this as `case.mlir`:",
        fenced(reproducer.case, "mlir"),
        fenced(command(reproducer, "case.mlir"), "sh"),
    ]
    if shown := evidence(reproducer):
        parts += [f"### {evidence_heading(reproducer)}", fenced(shown)]
    parts += ["### Version", fenced(reproducer.compiler_version or reproducer.compiler)]
    if len(finding.releases) > 1:
        parts.append(f"By release: {markdown_text(releases(finding))}.")
    parts.append("A fuzzer, tosafuzz, found and reduced this case.")
    return "\n\n".join(parts)
