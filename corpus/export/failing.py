"""A lit test for each finding: it fails until the bug is mended, and then passes."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from corpus.export.lit import LIT_KEYWORDS, opt_command, run_line, tool_used
from corpus.folders import slug
from corpus.journal import encode, replace_file
from corpus.records import Finding, Reproducer
from oracles.kinds import Kind
from oracles.passes import is_lowering

HANG_SECONDS = 10
_REFUSAL = "failed to legalize|'tosa"  # how a lowering declines an operator
_END_OF_LINE = "$}}"  # ends each CHECK of a case that checks whole lines
_DIRECTIVE = re.compile(rf"\s*//.*({LIT_KEYWORDS}|CHECK|expected-(error|warning|remark|note))")


def export_findings(findings: Iterable[Finding], folder: Path, limit: int | None = None) -> int:
    """Returns how many tests it wrote. One that is there may have been edited, so it stays."""
    # A name ends in the id. The rest of it changes if the finding gets a better case.
    written, present = 0, {path.stem.rpartition("-")[2] for path in folder.glob("*.mlir")}
    for finding in findings:
        if written == limit:
            break
        if slug(finding.id) not in present and (test := failing_test(finding.reproducer)):
            replace_file(folder / _file_name(finding), encode(test))
            written += 1
    return written


def _file_name(finding: Finding) -> str:
    reproducer = finding.reproducer
    ops = [op.rpartition(".")[2] for op in reproducer.ops[:2]]
    words = [reproducer.pass_name or "verifier", *ops, reproducer.kind, finding.id]
    return f"{'-'.join(map(slug, words))}.mlir"


def failing_test(reproducer: Reproducer) -> str | None:
    """None if the finding holds nothing that a test could check."""
    program = [line for line in reproducer.case.splitlines() if not _DIRECTIVE.match(line)]
    command = opt_command(reproducer.flags, tool_used(reproducer))
    lines = _WRITERS[reproducer.kind](reproducer, command, program)
    return "\n".join(lines) + "\n" if lines else None


def _crash(reproducer: Reproducer, command: str, program: list[str]) -> list[str]:
    return [
        f"// RUN: {command} 2> %t || not {command}",
        "// RUN: FileCheck %s --allow-empty < %t",
        "// A clean error is as good as success: `not` accepts an error, but no signal.",
        "// CHECK-NOT: {{Sanitizer|runtime error:|LLVM ERROR|Stack dump}}",
        *program,
    ]


def _hang(reproducer: Reproducer, command: str, program: list[str]) -> list[str]:
    limited = f"timeout -s KILL {HANG_SECONDS} {command} > /dev/null 2>&1"
    return [f"// RUN: {limited} || \\", f"// RUN:   not {limited}", *program]


def _invalid_output(reproducer: Reproducer, command: str, program: list[str]) -> list[str]:
    tool = tool_used(reproducer)
    mends = [f"{command} | {tool} | FileCheck %s"]
    checks = ["// CHECK: module"]
    if reproducer.rule:  # the input is invalid, so the verifier may come to refuse it
        mends.append(f"not {tool} %s")
    lowers = is_lowering(reproducer.pass_name or "")
    if lowers and not re.search(f"error: ({_REFUSAL})", reproducer.output):
        mends.append(f"not {command} 2>&1 | FileCheck %s --check-prefix=REFUSED")
        checks.append("// REFUSED: error: {{" + _REFUSAL + "}}")
    return ["// RUN: " + " || \\\n// RUN:   ".join(mends), *checks, *program]


def _false_reject(reproducer: Reproducer, command: str, program: list[str]) -> list[str]:
    if "error" in reproducer.output:
        return [f"// RUN: {command}", *program]
    return [
        f"// RUN: {command} || not {command} 2>&1 | FileCheck %s",
        "// A refusal must say why.",
        "// CHECK: error:",
        *program,
    ]


def _missing_check(reproducer: Reproducer, command: str, program: list[str]) -> list[str]:
    culprits = [
        number
        for number, line in enumerate(program)
        if set(re.findall(r"\btosa\.\w+", line.partition("//")[0])) & set(reproducer.ops)
    ]
    if len(culprits) != 1:
        return [f"// RUN: not {command} 2>&1 | FileCheck %s", "// CHECK: error:", *program]
    [line] = culprits
    indent = program[line].removesuffix(program[line].lstrip())
    return [
        f"// RUN: {command} -verify-diagnostics",
        *program[:line],
        f"{indent}// Any message will do. Put the real one here once the check exists.",
        f"{indent}// expected-error@+1 " + "{{}}",
        *program[line:],
    ]


def _wrong_result(reproducer: Reproducer, command: str, program: list[str]) -> list[str] | None:
    if re.search(r"// *CHECK", reproducer.case):
        run = run_line(reproducer)
        rest = [line for line in _past_the_sizes(reproducer).splitlines() if "RUN:" not in line]
        return [f"// RUN: {run}" + ("" if "FileCheck" in run else " | FileCheck %s"), *rest]
    if folded := _right_constants(reproducer):
        checks = [f"// CHECK-DAG{{LITERAL}}: {literal}" for literal in folded]
        return [f"// RUN: {command} | FileCheck %s", *checks, *program]
    # The right output has many forms, so the test rules out the wrong one.
    printed = re.search(r"(?ms)^ *func\.func .*^ *\}$", reproducer.output)
    if not printed:
        return None
    wrong = [line.strip() for line in printed[0].splitlines() if line.strip()]
    return [
        f"// RUN: {command} -o %t",
        "// RUN: not FileCheck %s --check-prefix=WRONG < %t",
        f"// WRONG{{LITERAL}}: {wrong[0]}",
        *(f"// WRONG-NEXT{{LITERAL}}: {line}" for line in wrong[1:]),
        *program,
    ]


def _past_the_sizes(reproducer: Reproducer) -> str:
    """Older cases check only the elements, which the line of sizes before them may match."""
    if _END_OF_LINE in reproducer.case or not reproducer.difference:
        return reproducer.case
    types = (literal.rpartition(" : ")[2] for literal in reproducer.difference.expected)

    def after_sizes(check: re.Match[str]) -> str:
        sizes = " ".join(f"{size}," for size in re.findall(r"(?<=[<x])\d+(?=x)", next(types, "")))
        return f"// CHECK: {{{{^}}}}{sizes}\n// CHECK-NEXT: {{{{^}}}}" if sizes else check[0]

    return re.sub(r"// CHECK: \{\{\^\}\}", after_sizes, reproducer.case)


def _right_constants(reproducer: Reproducer) -> list[str]:
    """The expected values, where a pass folded the program to wrong integer constants."""
    if not reproducer.difference:
        return []
    expected, actual = reproducer.difference.expected, reproducer.difference.actual
    pairs = zip(map(_as_printed, expected), map(_as_printed, actual), strict=False)
    return [
        right
        for right, wrong in pairs
        if wrong in reproducer.output
        and right not in reproducer.output
        and re.search(r"i\d+>$", right)
    ]


def _as_printed(literal: str) -> str:
    """MLIR prints equal elements as one."""
    values, _, tensor_type = literal.removeprefix("dense<").partition("> : ")
    distinct = set(re.findall(r"[^\[\], ]+", values))
    return f"dense<{distinct.pop()}> : {tensor_type}" if len(distinct) == 1 else literal


_WRITERS: dict[Kind, Callable[[Reproducer, str, list[str]], list[str] | None]] = {
    Kind.CRASH: _crash,
    Kind.WRONG_RESULT: _wrong_result,
    Kind.INVALID_OUTPUT: _invalid_output,
    Kind.HANG: _hang,
    Kind.FALSE_REJECT: _false_reject,
    Kind.MISSING_CHECK: _missing_check,
}
