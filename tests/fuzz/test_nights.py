"""A night on a corpus that already holds something like tonight's bug."""

import subprocess

import pytest


def program(operation, argument, result=None):
    result = result or argument
    return (
        f"func.func @f(%x: {argument}) -> {result} {{\n"
        f"  %0 = {operation} -> {result}\n  return %0 : {result}\n}}\n"
    )


CLAMP_OF_NAN = program(
    "tosa.clamp %x {max_val = 0x7F800000 : f32, min_val = 0xFF800000 : f32, nan_mode = IGNORE}"
    " : (tensor<4xf32>)",
    "tensor<4xf32>",
)
UNRANKED_CLAMP = program(
    "tosa.clamp %x {max_val = 1.0 : f32, min_val = 0.0 : f32} : (tensor<*xf32>)", "tensor<*xf32>"
)
CONCAT_ON_NO_AXIS = program(
    "tosa.concat %x {axis = -1 : i32} : (tensor<*xf32>)", "tensor<*xf32>", "tensor<1xf32>"
)
UNRANKED_SLICE = """func.func @f(%x: tensor<1xf32>) -> tensor<*xf32> {
  %a = tosa.const_shape {values = dense<0> : tensor<1xindex>} : () -> !tosa.shape<1>
  %b = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.slice %x, %a, %b : (tensor<1xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}"""
CEIL = program("tosa.ceil %x : (tensor<2xbf16>)", "tensor<2xbf16>")
RESHAPE_TO_ZERO = """func.func @f(%x: tensor<4xf32>) -> tensor<?x?xf32> {
  %s = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %s : (tensor<4xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}"""


@pytest.fixture
def night(tosafuzz):
    def run(compiler, ops, passes, *more, cases=600, status=1):
        flags = ("--ops", ops, "--passes", passes, "--cases", cases, "--seed", 1, "--fail-on-new")
        return tosafuzz.json("run", "--mlir-opt", compiler, *flags, *more, status=status)

    return run


def new_in(run):
    return [finding for finding in run["findings"] if finding["id"] in run["new"]]


def states(tosafuzz):
    return {finding["id"]: finding["state"] for finding in tosafuzz.json("list")["findings"]}


def test_a_known_wrong_result_hides_no_other_on_its_operator(triage, night, planted):
    known = triage(CLAMP_OF_NAN, "--canonicalize")
    assert known["kind"] == "wrong-result"
    run = night(planted("raises_the_floor_of_clamp"), "clamp", "canonicalize")
    wrong = [
        each
        for each in new_in(run)
        if (each["kind"], each["ops"]) == ("wrong-result", ["tosa.clamp"])
    ]
    assert any("nan" not in each["difference"]["first"] for each in wrong)


def test_a_new_assertion_joins_no_muted_crash(tosafuzz, triage, night, planted):
    known = triage(UNRANKED_CLAMP, "--canonicalize")
    tosafuzz("mark", known["id"], "muted", "unranked types are not supported")
    run = night(planted("asserts"), "floor", "canonicalize")
    assert any("isRanked" in each["signature"] for each in new_in(run))


def test_a_lost_check_joins_no_muted_finding_on_another_operator(tosafuzz, triage, night, planted):
    known = triage(CONCAT_ON_NO_AXIS, "--cse")
    assert known["kind"] == "missing-check"
    tosafuzz("mark", known["id"], "muted", "reported")
    run = night(planted("ignores_a_negative_axis"), "reverse", "cse")
    assert (known["rule"], ["tosa.reverse"]) in [
        (each["rule"], each["ops"]) for each in new_in(run)
    ]


def test_replay_adopts_no_other_crash(tosafuzz, triage, planted):
    known = triage(RESHAPE_TO_ZERO)
    replayed = tosafuzz.json("replay", "--mlir-opt", planted("aborts_on_all"), status=1)
    assert [each["signature"].split(" | ")[0] for each in new_in(replayed)] == ["crash"]
    assert known["id"] not in replayed["new"] + replayed["fixed"]


def test_a_failure_that_was_not_confirmed_is_counted_and_tried_again(night, planted):
    compiler = planted("fickle")
    first = night(compiler, "ceil", "canonicalize", cases=300, status=None)
    assert "crash" not in {each["kind"] for each in first["findings"]}
    assert first["skipped"]["not confirmed in a process of its own"] > 0
    compiler.with_name("mlir-opt.always").touch()
    second = night(compiler, "ceil", "canonicalize", cases=300)
    assert "crash" in {each["kind"] for each in new_in(second)}


def test_a_bug_that_is_back_fails_each_night_until_it_is_dealt_with(
    tosafuzz, night, planted, mlir_opt
):
    broken = ("--mlir-opt", planted("aborts"))
    id = tosafuzz.json("triage", tosafuzz.write("a.mlir", CEIL), *broken, "--", "--tosa-to-linalg")[
        "id"
    ]
    assert tosafuzz.json("replay", "--mlir-opt", mlir_opt(22))["fixed"] == [id]
    for _ in range(2):
        assert night(broken[1], "abs", "cse", cases=1)["regressed"] == [id]
        assert states(tosafuzz)[id] == "regressed"
    tosafuzz("replay", *broken, status=1)
    tosafuzz("mark", id, "known")
    tosafuzz("replay", *broken)


@pytest.mark.parametrize("fault", ["passes_fail", "passes_print_nothing"])
def test_a_build_whose_passes_do_not_work_fixes_nothing(tosafuzz, triage, planted, fault):
    known = triage(UNRANKED_CLAMP, "--canonicalize")
    for command in ("run", "replay"):
        tosafuzz(command, "--mlir-opt", planted(fault), status=2)
    assert states(tosafuzz)[known["id"]] == "new"


def test_a_run_that_judged_no_case_is_an_error(tosafuzz, mlir_opt):
    log = tosafuzz("run", "--mlir-opt", mlir_opt(22), "--time", "0.001s", status=2).stderr
    assert "no case was judged" in log.splitlines()[-1]


def test_another_tool_or_an_older_release_fixes_nothing(tosafuzz, triage, mlir_opt, on_path):
    ids = [triage(text, "--canonicalize")["id"] for text in (UNRANKED_CLAMP, UNRANKED_SLICE)]
    answers = set()
    for compiler in (on_path("tosa-opt"), mlir_opt(19)):
        replayed = tosafuzz.json("replay", "--mlir-opt", compiler)
        answers |= {each["releases"][replayed["compilers"][0]] for each in replayed["findings"]}
        assert replayed["fixed"] == []
    assert {"passes", "not applicable"} <= answers
    assert [states(tosafuzz)[id] for id in ids] == ["known", "known"]


def test_an_operator_that_always_crashes_is_a_finding_and_the_rest_goes_on(night, patched):
    run = night(patched(crashes=["mlir::tosa::TileOp::verify"]), "tile,reshape", "cse", cases=900)
    found = {(each["kind"], *each["ops"]) for each in run["findings"]}
    assert {("crash", "tosa.tile"), ("missing-check", "tosa.reshape")} <= found


def test_a_case_that_both_compilers_fail_is_no_regression(tosafuzz, triage, mlir_opt, patched):
    known = triage(UNRANKED_CLAMP, "--canonicalize")
    both = ("--mlir-opt", f"old={mlir_opt(22)}", "--mlir-opt", f"new={patched()}")
    (finding,) = tosafuzz.json("replay", *both)["findings"]
    assert (finding["id"], finding["regression"]) == (known["id"], False)
    assert (finding["releases"]["old"], finding["releases"]["new"]) == ("fails", "fails")


def test_quiet_nights_on_two_branches_merge(tosafuzz, triage, night, mlir_opt):
    def git(*arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
        done = subprocess.run(
            ["git", *identity, *arguments], cwd=tosafuzz.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    triage(UNRANKED_CLAMP, "--canonicalize")
    night(mlir_opt(22), "clamp", "canonicalize", cases=200, status=None)
    git("init", "-q", "-b", "base")
    git("add", ".")
    git("commit", "-m", "First night")
    for branch in ("one", "two"):
        git("checkout", "-b", branch, "base")
        night(mlir_opt(22), "clamp", "canonicalize", cases=200, status=0)
        assert git("diff", "--name-only") == ""
        git("add", ".")
        git("commit", "-m", "A quiet night")
    git("merge", "one", "-m", "Both")
    assert set(states(tosafuzz).values()) == {"known"}
