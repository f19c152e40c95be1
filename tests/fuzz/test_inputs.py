import io
import sys
from pathlib import Path

import pytest

from fuzz.triage.inputs import MAX_BYTES, read_mlir, read_report, report_files
from ir.errors import InputError
from oracles.driver.process import execute

PROGRAM = "func.func @f() {\n  return\n}\n"
TRAILER = """{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(a{b=\\22c\\22})",
      disable_threading: true,
      verify_each: true
    }
  }
#-}
"""


def read_text(path):
    return read_mlir(path).mlir


def arguments_in(report):
    return [tuple(w for stage in c.stages for w in stage.arguments) for c in report.commands]


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "case.mlir"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        PROGRAM,
        "\ufeff" + PROGRAM,
        PROGRAM.replace("\n", "\r\n"),
        PROGRAM.replace(" ", "\u00a0"),
        PROGRAM.replace("return", "\u200breturn"),
    ],
)
def test_invisible_differences(file, content):
    assert read_text(file(content)) == PROGRAM


def test_stdin(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PROGRAM.encode())))
    assert read_text(Path("-")) == PROGRAM


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("```mlir\n", "```"),
        ("It crashes:\n\n~~~\n", "~~~\nThanks.\n```\nStack dump:\n0. a.mlir\n```\n"),
        ("```sh\nmlir-opt --cse a.mlir\n```\n```llvm\n", "```\n"),
        ("```\n$ cat a.mlir\n", "$ mlir-opt a.mlir\nmodule {\n}\n```\n"),
        ("$ mlir-opt a.mlir \\\n  --cse\n", ""),
        ("```\n", ""),
        ("test.mlir holds this, and tosa.add crashes:\n", "Is func.func to blame?\n"),
        ("", "PLEASE submit a bug report\nStack dump:\n #0 0x1 main (mlir-opt+0x1)\n"),
        ("user@box:~/llvm$ cat a.mlir\n", "user@box:~/llvm$ mlir-opt a.mlir\nAborted\n"),
        ("mlir-opt --cse <<EOF\n", "EOF\n"),
        ("<details><pre>\n", "</pre></details>\n"),
        (
            "",
            "a.mlir:1:1: error: no\nfunc.func @f() {\n^\n"
            "a.mlir:1:1: note: see current operation: \n"
            '"func.func"() ({\n  "func.return"() : () -> ()\n}) : () -> ()\n',
        ),
        ("```\n", "```\n```\na.mlir:2:8: error: no\n  %0 = tosa.abs %a\n       ^\n```\n"),
    ],
)
def test_the_program_keeps_its_lines(file, before, after):
    text = read_text(file(before + PROGRAM + after))
    assert text.rstrip() == "\n" * before.count("\n") + PROGRAM.rstrip()


def test_two_fenced_programs_are_two_chunks(file):
    text = read_text(file(f"```\n{PROGRAM}```\nbecomes\n```\n{PROGRAM}```\n"))
    assert [chunk.strip() for chunk in text.split("// -----")] == [PROGRAM.strip()] * 2


@pytest.mark.parametrize(
    "text",
    [
        f"```{PROGRAM.rstrip()}```",
        "".join(f"> {line}\n" for line in f"```\n{PROGRAM}```".splitlines()),
        f"\x1b[1m$ cat a.mlir\x1b[0m\n{PROGRAM}",
    ],
)
def test_a_program_that_shares_its_lines_with_markup(file, text):
    assert read_text(file(text)).strip() == PROGRAM.strip()


def test_every_block_is_read_or_named(file):
    blocks = [("python", "import torch\n"), ("mlir", "funk @g(\n"), ("", "Stack dump:\n")]
    text = "".join(f"```{kind}\n{body}```\n" for kind, body in blocks) + f"Or:\n{PROGRAM}"
    mlir, skipped = read_mlir(file(text))
    assert [chunk.strip() for chunk in mlir.split("// -----")] == ["funk @g(", PROGRAM.strip()]
    assert skipped == ((2, "is not MLIR"),)


def test_a_plain_test_is_untouched(file):
    test = f"// RUN: mlir-opt %s\n\nnot mlir\n// -----\n// ```\n{PROGRAM}"
    assert read_text(file(test)) == test


def test_bad_files(file, tmp_path):
    with pytest.raises(InputError, match=r"missing\.mlir: No such file"):
        read_text(tmp_path / "missing.mlir")
    with pytest.raises(InputError, match="Is a directory"):
        read_text(tmp_path)
    with pytest.raises(InputError, match=r"case\.mlir:2: is not UTF-8"):
        read_text(file(b"\n\xff"))
    with file("").open("wb") as sparse:
        sparse.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="64 MiB"):
        read_text(tmp_path / "case.mlir")


def test_bytecode(mlir_opt, tmp_path):
    path = tmp_path / "case.mlirbc"
    execute([str(mlir_opt(22)), "--emit-bytecode", "-o", str(path)], PROGRAM)
    report = read_report(path)
    assert (report.text, report.bytecode) == (None, path.read_bytes())


@pytest.mark.parametrize(
    ("header", "commands"),
    [
        ("// RUN: mlir-opt %s -a | FileCheck %s --check-prefix=b-opt", [("-a",)]),
        ("// RUN: not --crash mlir-opt-19 -a < %s 2>&1 > %t", [("-a",)]),
        ("// RUN: mlir-opt -a \\\n// RUN:   -b='c d' %s", [("-a", "-b=c d")]),
        ("// RUN: mlir-opt -a %s | iree-opt -b | mlir-runner -e main", [("-a", "-b")]),
        ("// RUN: mlir-opt -a && mlir-opt -b\n// RUN: mlir-opt -a", [("-a",), ("-b",)]),
        ("// RUN: mlir-opt %s", [()]),
        ('// RUN: mlir-opt "-a=$(b)"; touch c', [("-a=$(b)",)]),
        ("// $ build/bin/mlir-opt x.mlir -p=a(b)", [("x.mlir", "-p=a(b)")]),
        ("// Command: cat x | mlir-opt -a", [("-a",)]),
        ("// Run `mlir-opt -a x.mlir` to see it", [("-a", "x.mlir")]),
        ("// DEFINE: %{go} = mlir-opt %s \\\n// DEFINE: -a\n// RUN: %{go} -b", [("-a", "-b")]),
        ("// RUN: %mlir_opt -a | $MLIR_OPT -b", [("-a", "-b")]),
        ("// $ mlir-opt -a |\n//   mlir-opt -b", [("-a", "-b")]),
        ("// 0. Program arguments: mlir-opt -a=b=1 c=2 -p=d{e f}", [("-a=b=1 c=2", "-p=d{e f}")]),
        ("// $ mlir-opt \u2013a=\u201cb c\u201d", [("-a=b c",)]),
        ("// mlir-opt doesn't like -a\n// mlir-opt --version", []),
    ],
)
def test_commands(file, header, commands):
    assert arguments_in(read_report(file(f"{header}\n{PROGRAM}"))) == commands


def test_a_pipe_keeps_its_stages_and_the_entry_point(file):
    header = "// RUN: bin/mlir-opt-19 -a %s | board-opt -b | mlir-cpu-runner -O3 -e start\n"
    (command,) = read_report(file(header + PROGRAM)).commands
    assert command == ((("mlir-opt", ("-a",)), ("board-opt", ("-b",))), "start")


def test_a_command_in_another_fence(file):
    report = read_report(file(f"```\n{PROGRAM}```\n```console\n$ mlir-opt \\\n  -a\n```"))
    assert (report.text.strip(), arguments_in(report)) == (PROGRAM.strip(), [("-a",)])


def test_a_broken_run_line(file):
    with pytest.raises(InputError, match=r"case\.mlir:2: bad RUN line"):
        read_report(file("\n// RUN: mlir-opt '-a\n"))


def test_a_reproducer(file):
    report = read_report(file(PROGRAM + TRAILER))
    assert report.text.strip() == PROGRAM.strip()
    assert arguments_in(report) == [
        ('--pass-pipeline=builtin.module(a{b="c"})', "--mlir-disable-threading")
    ]


def test_other_resources_outlive_the_reproducer(file, mlir_opt):
    program = "module attributes {a.b = dense_resource<r> : tensor<1xi8>} {}\n"
    resources = '{-# dialect_resources: { builtin: { r: "0x0100000007" } },'
    text = read_report(file(program + TRAILER.replace("{-#", resources))).text
    assert "mlir_reproducer" not in text
    assert "0x0100000007" in execute([str(mlir_opt(16))], text).stdout


def test_a_reproducer_that_cannot_be_removed_is_refused(file):
    with pytest.raises(InputError, match="mlir_reproducer"):
        read_report(file(PROGRAM + TRAILER.replace("reproducer:", "reproducer // c\n:")))


def test_folders_expand(tmp_path):
    (tmp_path / "sub").mkdir()
    with pytest.raises(InputError, match="holds no"):
        report_files([tmp_path])
    for name in ("b.txt", "a.mlir", "index.json", "sub/c.md"):
        (tmp_path / name).touch()
    names = [path.name for path in report_files([Path("z.log"), tmp_path])]
    assert names == ["z.log", "a.mlir", "b.txt", "c.md"]
