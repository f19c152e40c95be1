"""`check`, `eval`, `rules` and `generate`."""

import pytest

import oracles.spec.verifier  # noqa: F401 (declares the rules)
from oracles.spec.rules import RULES

ADD = """\
func.func @main() -> tensor<2xELEMENT> {
  %0 = "tosa.const"() {values = dense<VALUES> : tensor<2xELEMENT>} : () -> tensor<2xELEMENT>
  %1 = tosa.add %0, %0 : (tensor<2xELEMENT>, tensor<2xELEMENT>) -> tensor<2xELEMENT>
  return %1 : tensor<2xELEMENT>
}
"""


def add(element, values):
    return ADD.replace("ELEMENT", element).replace("VALUES", values)


def test_check_gives_a_verdict_for_each_chunk(tosafuzz):
    chunks = [add("i32", "1"), add("i8", "1"), '"test.thing"() : () -> ()\n']
    file = tosafuzz.write("a.mlir", "// -----\n".join(chunks))
    valid, invalid, unknown = tosafuzz.json("check", file, status=1)
    assert [line["verdict"] for line in (valid, invalid, unknown)] == [
        "valid",
        "invalid",
        "unknown",
    ]
    (violation,) = invalid["violations"]
    assert (violation["rule"], violation["layer"], violation["line"]) == (
        "types.combination",
        "conformance",
        9,
    )
    assert "a.mlir:9: error: 'tosa.add'" in tosafuzz("check", file, status=1).stdout


def test_check_takes_the_version_from_the_program_or_the_option(tosafuzz):
    file = tosafuzz.write("a.mlir", "// -----\n".join([add("i32", "1"), add("i64", "1")]))
    assert [line["spec"] for line in tosafuzz.json("check", file)] == ["1.0", "1.1.draft"]
    assert "before 1.1.draft" in tosafuzz("check", file, "--spec", "1.0", status=1).stdout
    assert "needs int64" in tosafuzz("check", file, "--extensions", "shape", status=1).stdout
    assert "0.80, 1.0" in tosafuzz("check", file, "--spec", "2", status=2).stderr
    mismatch = tosafuzz("check", file, "--spec", "1.0", "--extensions", "int64", status=2)
    assert "int64 is not in TOSA 1.0" in mismatch.stderr


def test_check_takes_profiles_and_extensions(tosafuzz):
    file = tosafuzz.write("a.mlir", add("bf16", "1.0"))
    tosafuzz("check", file, "--profiles", "pro_fp", "--extensions", "bf16")
    assert "needs bf16" in tosafuzz("check", file, "--extensions", "none", status=1).stdout
    assert "needs pro_fp" in tosafuzz("check", file, "--profiles", "pro_int", status=1).stdout
    assert "pro_int" in tosafuzz("check", file, "--profiles", "base", status=2).stderr


@pytest.mark.parametrize("command", ["check", "eval"])
def test_a_file_that_is_not_mlir_is_named_with_its_line(tosafuzz, command):
    tosafuzz.write("a.mlir", add("i32", "1") + "// -----\nHello there\n")
    done = tosafuzz(command, "a.mlir", status=2)
    assert "a.mlir:7:" in done.stderr


def test_eval_prints_results_or_why_there_are_none(tosafuzz):
    chunks = [add("f32", "[1.5, 0xFF800000]"), add("i32", "2147483647")]
    defined, undefined = tosafuzz.json(
        "eval", tosafuzz.write("a.mlir", "// -----\n".join(chunks)), status=1
    )
    assert defined == {"results": [{"type": "tensor<2xf32>", "values": [3.0, "-inf"]}]}
    assert undefined["error"].startswith("unpredictable")


def test_rules_lists_every_rule(tosafuzz):
    assert [line.split()[0] for line in tosafuzz("rules").stdout.splitlines()] == sorted(RULES)


@pytest.mark.parametrize("sort", ["valid", "invalid"])
def test_check_agrees_with_what_generate_is_asked_for(tosafuzz, mlir_opt, sort):
    flags = ("--count", 300, f"--{sort}", "--seed", 1, "--mlir-opt", mlir_opt(22))
    file = tosafuzz.write("a.mlir", tosafuzz("generate", *flags).stdout)
    verdicts = tosafuzz.json("check", file, "--release", 22, status=int(sort == "invalid"))
    assert [line["verdict"] for line in verdicts] == [sort] * 300
