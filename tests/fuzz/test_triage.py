"""The `triage` command, on real compilers."""

import subprocess
from pathlib import Path

import pytest

CRASH = """\
func.func @model(%input: tensor<2x3xf32>) -> tensor<*xf32> {
  %a = tosa.abs %input : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %b = tosa.concat %a, %a {axis = 1 : i32} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  return %b : tensor<*xf32>
}
"""
TRAILER = """
{-#
  external_resources: {
    mlir_reproducer: { pipeline: "builtin.module(tosa-to-tensor)", disable_threading: false }
  }
#-}
"""
OLD_TILE = """\
func.func @f(%a: tensor<2x3xi32>) -> tensor<?x?xi32> {
  %0 = "tosa.tile"(%a) {multiples = array<i64>} : (tensor<2x3xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}
"""


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (CRASH, ["-canonicalize", "-tosa-to-tensor"]),
        (CRASH, ["-pass-pipeline", "builtin.module(func.func(tosa-to-tensor))"]),
        ("// RUN: not --crash mlir-opt --tosa-to-tensor %s | FileCheck %s\n" + CRASH, []),
        (CRASH + TRAILER, []),
        (
            "\ufeffIt crashes:\r\n```mlir\r\n"
            + CRASH.replace("\n", "\r\n").replace("  ", "\xa0 ")
            + "```",
            [],
        ),
    ],
)
def test_each_form_of_report_gives_the_same_finding(triage, tosafuzz, text, flags):
    found = triage(text, *flags)
    assert (found["kind"], found["ops"], found["pass"]) == (
        "crash",
        ["tosa.concat"],
        "tosa-to-tensor",
    )
    assert (found["rule"], found["known"]) == (None, False)
    assert "func.func @f(%arg0" in tosafuzz.case(found)
    assert "%0 = tosa.concat %arg0" in tosafuzz.case(found)


def test_bytecode(tosafuzz, mlir_opt):
    bytecode = subprocess.run(
        [mlir_opt(22), "--emit-bytecode"], input=CRASH.encode(), capture_output=True
    )
    (tosafuzz.folder / "model.mlirbc").write_bytes(bytecode.stdout)
    found = tosafuzz.json(
        "triage", "model.mlirbc", "--mlir-opt", mlir_opt(22), "--", "--tosa-to-tensor"
    )
    assert found["ops"] == ["tosa.concat"]


def test_a_second_report_of_a_bug_is_known(triage):
    first, second = (
        triage(text, "--tosa-to-tensor") for text in (CRASH, CRASH.replace("f32", "i8"))
    )
    assert (second["id"], second["known"]) == (first["id"], True)


def test_an_old_report_is_respelled_for_each_release(triage):
    found = triage(OLD_TILE, "--tosa-infer-shapes", releases=(22, 17, 19))
    assert (found["kind"], found["rule"]) == ("crash", "tile.multiples-length")
    statuses = {label[:2]: status for label, status in found["releases"].items()}
    assert statuses == {"17": "fails", "19": "passes", "22": "passes"}


def test_a_bug_among_many_operators_and_other_dialects_comes_out_alone(triage, tosafuzz):
    type = "tensor<2x3xf32>"
    lines = [f"  %{n + 1} = tosa.tanh %{n} : ({type}) -> {type}" for n in range(300)]
    lines[100] = f"  %101 = math.sqrt %100 : {type}"
    lines[200] = f"  %201 = linalg.copy ins(%200 : {type}) outs(%3 : {type}) -> {type}"
    head, _, concat, *tail = CRASH.replace("%input", "%0").replace("%a", "%250").splitlines()
    found = triage("\n".join([head, *lines, concat, *tail]), "--tosa-to-tensor")
    assert tosafuzz.case(found).count(" = tosa.") == 1
    assert "linalg.copy" in (tosafuzz.folder / found["case"]).with_name("original.mlir").read_text()


def test_a_wrong_result_keeps_its_inputs(triage):
    found = triage(
        """func.func @f(%a: tensor<3xf32>) -> tensor<3xf32> {
          %0 = "tosa.log"(%a) : (tensor<3xf32>) -> tensor<3xf32>
          %1 = "tosa.exp"(%0) : (tensor<3xf32>) -> tensor<3xf32>
          return %1 : tensor<3xf32>
        }""",
        "--canonicalize",
        releases=(19, 22),
    )
    assert (found["kind"], found["ops"]) == ("wrong-result", ["tosa.exp", "tosa.log"])
    assert found["difference"]["inputs"][0].startswith("dense<-")
    assert "expected nan" in found["difference"]["first"]


def test_an_executed_wrong_result_runs_without_tosafuzz(triage, tosafuzz, mlir_opt):
    compiler = mlir_opt(22).resolve()
    finding = triage(
        """func.func @main(%a: tensor<2x3xf32>) -> tensor<1x3xf32> {
          %0 = tosa.reduce_max %a {axis = 0 : i32} : (tensor<2x3xf32>) -> tensor<1x3xf32>
          return %0 : tensor<1x3xf32>
        }"""
    )
    assert (finding["kind"], finding["pass"]) == ("wrong-result", "tosa-to-linalg")
    assert "expected -inf" in finding["difference"]["first"]
    case = tosafuzz.folder / finding["case"]
    (library,) = sorted((compiler.parent.parent / "lib").glob("libmlir_c_runner_utils.so*"))[-1:]
    lowered = subprocess.run([compiler, case, *finding["flags"]], capture_output=True, check=True)
    runner = [
        compiler.with_name("mlir-runner"),
        "-entry-point-result=void",
        f"-shared-libs={library}",
    ]
    printed = subprocess.run(runner, input=lowered.stdout, capture_output=True, check=True).stdout
    file_check = [compiler.with_name("FileCheck"), case]
    assert subprocess.run(file_check, input=printed, capture_output=True).returncode == 1
    assert subprocess.run(file_check, input=b"1, \n-inf, \n").returncode == 0


def test_a_flaky_crash_is_labelled_with_its_rate(tosafuzz, mlir_opt, tmp_path):
    compiler = tmp_path / "mlir-opt"
    compiler.write_text(
        f"""#!/bin/sh
        case "$*" in *--cse*) input=$(cat)
          case "$input" in *tosa.abs*) echo >> {tmp_path}/count
            [ $(($(wc -l < {tmp_path}/count) % 3)) = 0 ] && kill -SEGV $$ ;; esac
          echo "$input" | {mlir_opt(22)} "$@"; exit ;; esac
        exec {mlir_opt(22)} "$@"
        """
    )
    compiler.chmod(0o755)
    found = tosafuzz.json(
        "triage", tosafuzz.write("a.mlir", CRASH), "--mlir-opt", compiler, "--", "--cse"
    )
    assert (found["kind"], found["ops"]) == ("crash", ["tosa.abs"])
    assert 0.2 <= found["reproduction_rate"] <= 0.5


def test_nothing_to_reproduce(triage):
    assert triage(CRASH, "--cse", status=1)["kind"] == "none"


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("Hello,\nit crashes.", [], "report.txt:1"),
        ("", [], "no MLIR"),
        (CRASH, ["--no-such-pass"], "no-such-pass"),
        ("// RUN: mlir-opt --load-pass-plugin=evil.so %s\n" + CRASH, [], "load-pass-plugin"),
        ("func.func @f(%a: " + "tuple<" * 5000, [], "nest"),
    ],
)
def test_bad_input_gets_one_message(tosafuzz, mlir_opt, text, flags, message):
    file = tosafuzz.write("report.txt", text)
    done = tosafuzz("triage", file, "--mlir-opt", mlir_opt(22), "--", *flags, status=2)
    (line,) = done.stderr.splitlines()
    assert message in line


def test_a_folder_goes_on_past_a_bad_file(tosafuzz, mlir_opt):
    (tosafuzz.folder / "reports").mkdir()
    tosafuzz.write("reports/a.mlir", "not MLIR")
    tosafuzz.write("reports/b.mlir", CRASH + TRAILER)
    lines = tosafuzz.json("triage", "reports", "--mlir-opt", mlir_opt(22), status=2)
    assert [line["kind"] for line in lines] == ["none", "crash"]


def test_a_fault_that_the_custom_syntax_would_hide_stays_in_the_case(triage, tosafuzz, mlir_opt):
    variable = """\
"tosa.variable"() {sym_name = "v", var_shape = dense<3> : tensor<1xindex>, type = f32,
  initial_value = dense<1.0> : tensor<2xf32>} : () -> ()
"""
    triage(variable, "--tosa-attach-target=profiles=pro_fp extensions=variable", "--tosa-validate")
    (case,) = tosafuzz.folder.glob("findings/*/case.mlir")
    assert "variable.initial-value" in tosafuzz("check", case, status=1).stdout


def test_a_wrong_result_is_seen_again_on_the_inputs_in_its_case_file(triage):
    regressions = Path(__file__).parents[2] / "corpus" / "regressions" / "22"
    (case,) = regressions.glob("wrong-result-*-1603379953/case.mlir")
    assert triage(case.read_text())["kind"] == "wrong-result"


def unary(op, operand, result):
    types = f"tensor<{operand}>", f"tensor<{result}>"
    return f"""func.func @f(%a: {types[0]}) -> {types[1]} {{
      %0 = "tosa.{op}"(%a) : ({types[0]}) -> {types[1]}
      return %0 : {types[1]}
    }}"""


def test_a_crash_in_code_that_operators_share_is_one_group(triage):
    found = [
        triage(unary(op, "f32", "1xf32"), "--tosa-to-linalg", releases=(19,))
        for op in ("exp", "tanh")
    ]
    assert [(each["kind"], each["ops"]) for each in found] == [
        ("crash", ["tosa.exp"]),
        ("crash", ["tosa.tanh"]),
    ]
    assert found[0]["signature"] != found[1]["signature"]
    assert found[0]["group"] == found[1]["group"]


def test_dynamic_sizes_that_must_agree_are_worked_out(triage):
    dynamic, exact = "tensor<?x?x?x?xi8>", "tensor<7x3x2x5xi8>"
    negate = f"({exact}, tensor<1xi8>, tensor<1xi8>) -> {exact}"
    found = triage(
        f"""func.func @f(%a: {dynamic}) -> {exact} {{
          %z = "tosa.const"() {{values = dense<0> : tensor<1xi8>}} : () -> tensor<1xi8>
          %0 = "tosa.bitwise_not"(%a) : ({dynamic}) -> {exact}
          %1 = "tosa.negate"(%0, %z, %z) : {negate}
          %2 = "tosa.negate"(%1, %z, %z) : {negate}
          return %2 : {exact}
        }}""",
        "--canonicalize",
    )
    assert (found["kind"], found["ops"]) == ("wrong-result", ["tosa.negate"])


def test_a_crash_that_takes_a_while_is_reduced_like_any_other(triage):
    vector, cube = "tensor<4xf16>", "tensor<2x2x1xf16>"
    sizes = "dense<[2, 2, -1]> : tensor<3xindex>"
    found = triage(
        f"""func.func @f() -> ({cube}, {cube}) {{
          %0 = "tosa.const"() {{values = dense<[1., 2., 3., 4.]> : {vector}}} : () -> {vector}
          %1 = tosa.const_shape {{values = {sizes}}} : () -> !tosa.shape<3>
          %2 = tosa.reshape %0, %1 : ({vector}, !tosa.shape<3>) -> {cube}
          %3 = tosa.tanh %2 : ({cube}) -> {cube}
          return %2, %3 : {cube}, {cube}
        }}""",
        "--canonicalize",
    )
    assert (found["kind"], found["ops"]) == ("crash", ["tosa.reshape"])


BRANCH = """%x = "tosa.cond_if"(%c, %a) ({ ^bb0(%v: tensor<2x2xi32>):
      "tosa.yield"(%v) : (tensor<2x2xi32>) -> () }, { ^bb0(%v: tensor<2x2xi32>):
      "tosa.yield"(%v) : (tensor<2x2xi32>) -> ()
    }) : (tensor<i1>, tensor<2x2xi32>) -> tensor<?x?xi32>"""
REST_OF_AXIS = """
    %at = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
    %n = tosa.const_shape {values = dense<[2, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %x = tosa.slice %a, %at, %n : (tensor<2x2xi32>, !tosa.shape<2>, !tosa.shape<2>)
      -> tensor<?x?xi32>"""


@pytest.mark.parametrize("source", [BRANCH, REST_OF_AXIS])
def test_a_pass_that_uncovers_a_contradiction_is_not_blamed(triage, source):
    text = f"""func.func @f(%c: tensor<i1>, %a: tensor<2x2xi32>) -> tensor<1x3xi32> {{
      {source}
      %y = tosa.reduce_sum %x {{axis = 0 : i32}} : (tensor<?x?xi32>) -> tensor<1x3xi32>
      return %y : tensor<1x3xi32>
    }}"""
    assert triage(text, "--tosa-infer-shapes", status=1)["kind"] == "none"
