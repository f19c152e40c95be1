"""A bug report for a person to check and then file with LLVM."""

from collections.abc import Iterator, Sequence

from corpus.records import Finding, Reproducer
from fuzz.dedup.circumstances import failure_summary, is_past_tosa, program_text
from fuzz.reports.details import by_compiler, evidence, evidence_heading
from fuzz.reports.faults import fault_of
from fuzz.reports.references import crashing_function, issue_search, spec_sections
from fuzz.reports.shell import script
from fuzz.reports.text import clip, fenced, inline_code, markdown_text
from fuzz.reports.titles import title_of
from oracles.checks.false_reject import SILENT
from oracles.harness import HEADING
from oracles.kinds import Kind

_OUTPUT_LINES = 16
_MAX_RELATED = 12
_TYPE_RULES = ("types.combination", "types.accumulator")


def draft_report(finding: Finding, related: Sequence[Finding] = ()) -> str:
    """`related` are the other findings of its group."""
    reproducer = finding.reproducer
    tags = "[mlir]" if is_past_tosa(reproducer) else "[mlir][tosa]"
    parts = [
        f"# {tags} {markdown_text(title_of(reproducer))}",
        " ".join([_what_is_wrong(reproducer), *_context(finding)]),
        "### To reproduce",
        *_reproduction(reproducer),
    ]
    if related:
        titles = dict.fromkeys(title_of(other.reproducer) for other in related[:_MAX_RELATED])
        listed = "\n".join(f"- {markdown_text(title)}" for title in titles)
        parts += ["### Probably the same cause", listed]
    parts += ["### Version", fenced(reproducer.compiler_version or reproducer.compiler)]
    if len(finding.releases) > 1:
        parts.append(f"By compiler: {markdown_text(by_compiler(finding))}.")
    rule = f" It calls the broken rule {inline_code(reproducer.rule)}." if reproducer.rule else ""
    parts += [
        f"A fuzzer, tosafuzz, found and reduced this case.{rule}",
        f"[Search for similar issues]({issue_search(reproducer)})",
    ]
    return "\n\n".join(parts)


def _what_is_wrong(reproducer: Reproducer) -> str:
    who = inline_code(reproducer.pass_name) if reproducer.pass_name else "The verifier"
    summary = failure_summary(reproducer)
    match reproducer.kind:
        case Kind.CRASH:
            function = crashing_function(reproducer)
            place = f", under {inline_code(function)}" if function else ""
            return f"{who} crashes on the program below{place}. {_in_place_of_failing(reproducer)}"
        case Kind.HANG:
            return (
                f"{who} runs out of time or memory on the small program below."
                f" {_in_place_of_failing(reproducer)}"
            )
        case Kind.WRONG_RESULT:
            return f"{who} changes what the program below computes."
        case Kind.INVALID_OUTPUT:
            who = who if reproducer.pass_name else "The printer"
            return (
                f"{who} turns the program below into invalid IR."
                " It should give valid IR, or leave the program as it is."
            )
        case Kind.FALSE_REJECT if summary == SILENT:
            return f"{who} fails on the program below, and prints no diagnostic."
        case Kind.FALSE_REJECT:
            return f"{who} rejects the program below, which is valid."
    fault = f": {markdown_text(summary)}" if summary else ""
    return f"{who} accepts the program below, which it should reject{fault}."


def _in_place_of_failing(reproducer: Reproducer) -> str:
    if reproducer.rule:
        return "It should handle the program, or reject it with a diagnostic."
    return "The program is valid."


def _context(finding: Finding) -> Iterator[str]:
    reproducer = finding.reproducer
    sections = ", ".join(f"[{name}]({url})" for name, url in spec_sections(reproducer).items())
    if reproducer.rule in _TYPE_RULES and reproducer.kind is not Kind.MISSING_CHECK:
        yield "The dialect allows these element types, though TOSA does not list them."
    elif reproducer.rule:
        yield f"TOSA does not allow {markdown_text(fault_of(reproducer.rule))}."
    if sections:
        yield f"See {sections} in the specification."
    if others := [op for op in finding.ops if op not in reproducer.ops]:
        yield f"The same happens with {', '.join(map(inline_code, others))}."
    if reproducer.reproduction_rate < 1:
        yield f"It is flaky, and shows in {reproducer.reproduction_rate:.0%} of runs."


def _reproduction(reproducer: Reproducer) -> Iterator[str]:
    shown = clip(evidence(reproducer), _OUTPUT_LINES, width=200)
    result = [f"{evidence_heading(reproducer)}:", fenced(shown)] if shown else []
    commands = fenced(script(reproducer), "sh")
    if HEADING not in reproducer.case:
        yield commands
        if reproducer.difference and reproducer.output:
            yield from ["It prints:", fenced(clip(reproducer.output, _OUTPUT_LINES))]
        yield from result
        return
    yield from [fenced(program_text(reproducer), "mlir"), *result]
    yield "<details><summary>A script that compiles and runs it</summary>"
    yield "It prints two lines for each result: its sizes, then its elements."
    yield from [commands, "</details>"]
