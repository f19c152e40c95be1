"""Campaigns from an empty corpus, on real compilers."""

import shlex
import shutil
import subprocess
import sys

import pytest

LAYOUT = ("--ops", "reshape,tile,reverse", "--passes", "canonicalize,tosa-to-linalg", "--seed", 1)


def operators_in(case):
    lines = [line for line in case.splitlines() if line.startswith("  ") and "tosa." in line]
    return [line for line in lines if "tosa.const" not in line]


def identities(result):
    return sorted((f["id"], f["ops"], f["flags"]) for f in result["findings"])


FOUNDING_FAULTS = {
    16: [
        "reshape.result-shape",
        "tensor.zero-size",
        "reshape.one-inferred-size",
        "reshape.element-count",
        "crash tile.multiples-length",
    ],
    17: [
        "reshape.result-shape",
        "reshape.one-inferred-size",
        "reshape.element-count",
        "crash tile.multiples-length",
    ],
    19: ["reshape.element-count"],
    22: ["crash reshape.size-range", "reshape.indivisible", "tile.result-shape"],
}


@pytest.mark.parametrize("release", FOUNDING_FAULTS)
def test_a_default_run_finds_the_founding_faults(tosafuzz, mlir_opt, release):
    result = tosafuzz.json("run", "--mlir-opt", mlir_opt(release), "--seed", 1, "--cases", 3000)
    assert result["cases"] == 3000
    found = {
        f"{f['kind']} {f['rule']}".removeprefix("missing-check "): f for f in result["findings"]
    }
    for fault in FOUNDING_FAULTS[release]:
        assert len(operators_in(tosafuzz.case(found[fault]))) == 1


def test_findings_reproduce_from_their_run_lines_and_ignore_the_number_of_jobs(tosafuzz, mlir_opt):
    compiler = mlir_opt(22)
    one, three = (
        tosafuzz.json(
            "run", "--mlir-opt", compiler, *LAYOUT, "--cases", 2500, "--jobs", n, "--corpus", n
        )
        for n in (1, 3)
    )
    assert identities(one) == identities(three)
    assert {"crash", "invalid-output", "missing-check"} <= {f["kind"] for f in one["findings"]}
    for finding in one["findings"]:
        if finding["kind"] == "hang" or finding["reproduction_rate"] < 1:
            continue
        text = tosafuzz.case(finding)
        stages = text.partition("\n")[0].removeprefix("// RUN: ").split(" | ")
        assert shlex.split(stages[0]) == ["mlir-opt", "%s", *finding["flags"]]
        done = subprocess.run(
            [compiler, tosafuzz.folder / finding["case"], *finding["flags"]], capture_output=True
        )
        if stages[1:] == ["mlir-opt"]:
            done = subprocess.run([compiler], input=done.stdout, capture_output=True)
        expected = {"crash": -1, "missing-check": 0, "wrong-result": 0}.get(finding["kind"], 1)
        assert max(done.returncode, -1) == expected, text


@pytest.mark.parametrize("engine", ["hypothesis", "atheris"])
def test_each_engine_finds_the_reshape_crash(tosafuzz, mlir_opt, engine):
    if engine == "atheris":
        pytest.importorskip("atheris")
    flags = ("--ops", "reshape", "--passes", "cse", "--engine", engine)
    flags += ("--seed", 1, "--cases", 5000 if engine == "atheris" else 1500)
    findings = tosafuzz.json("run", "--mlir-opt", mlir_opt(22), *flags)["findings"]
    assert ("crash", "reshape.size-range") in {(f["kind"], f["rule"]) for f in findings}
    kept = list((tosafuzz.folder / "findings/cache/inputs").glob("*/*"))
    assert bool(kept) == (engine == "atheris")


def test_three_nights(tosafuzz, mlir_opt):
    def night(release, status, ops="reshape,tile", cases=1500):
        flags = ("--mlir-opt", mlir_opt(release), "--cases", cases, "--fail-on-new")
        run = tosafuzz.json("run", "--ops", ops, "--seed", 1, *flags, status=status)
        findings = tosafuzz.json("list")["findings"]
        assert len({finding["signature"] for finding in findings}) == len(findings)
        return run, {finding["id"]: finding["state"] for finding in findings}

    _, first = night(19, status=1)
    assert set(first.values()) == {"new"}
    run, second = night(22, status=1, ops="reshape,tile,slice")
    assert {second[id] for id in first} == {"fixed", "known"}
    fixed = {id for id in first if second[id] == "fixed"}
    assert fixed == set(run["fixed"])
    run, third = night(19, status=0, cases=1)
    assert (run["fixed"], run["regressed"]) == ([], [])  # An older release decides nothing.
    assert {id for id in third if third[id] == "fixed"} == fixed
    assert third.keys() == second.keys()


def test_what_only_the_newer_build_gets_wrong_comes_first(tosafuzz, mlir_opt):
    compilers = ("--mlir-opt", mlir_opt(22), "--mlir-opt", mlir_opt(20))
    findings = tosafuzz.json("run", *compilers, "--ops", "pad,mul", "--seed", 1, "--cases", 2500)[
        "findings"
    ]
    marks = [finding["regression"] for finding in findings]
    assert marks[0]
    assert marks == sorted(marks, reverse=True)
    assert not marks[-1]
    assert sorted(findings[0]["releases"].values()) == ["fails", "passes"]


def test_a_campaign_keeps_to_the_passes_that_it_is_given(tosafuzz, mlir_opt):
    flags = ("run", "--mlir-opt", mlir_opt(22), "--ops", "slice", "--seed", 1, "--cases", 1200)
    findings = tosafuzz.json(*flags, "--passes", "canonicalize")["findings"]
    assert {finding["pass"] for finding in findings} == {"canonicalize", None}
    findings = tosafuzz.json(*flags, "--corpus", "given", "--", "--tosa-to-tensor")["findings"]
    assert "tosa-to-tensor" in {finding["pass"] for finding in findings}


def test_users_own_programs_are_changed_and_judged(tosafuzz, mlir_opt):
    tosafuzz.write(
        "seed.mlir",
        """func.func @mine(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
          %0 = "tosa.identity"(%a) : (tensor<2x3xf32>) -> tensor<2x3xf32>
          return %0 : tensor<2x3xf32>
        }
        // -----
        meant not to parse""",
    )
    flags = ("--seeds", "seed.mlir", "--ops", "abs", "--seed", 1, "--cases", 3000)
    findings = tosafuzz.json("run", "--mlir-opt", mlir_opt(22), *flags)["findings"]
    assert any("tosa.identity" in finding["ops"] for finding in findings)


@pytest.mark.parametrize(
    ("fault", "kind", "ops", "passes", "cases"),
    [
        (
            "drops_tensor_reshape",
            "wrong-result",
            ["tensor.from_elements", "tensor.reshape"],
            "canonicalize",
            3000,
        ),
        ("forgets_rounding", "wrong-result", ["tosa.arithmetic_right_shift"], "canonicalize", 1000),
        ("prints_a_stray_word", "invalid-output", ["tosa.bitwise_xor"], "tosa-infer-shapes", 1500),
        ("refuses_clz_of_rank_three", "false-reject", ["tosa.clz"], "cse", 500),
        ("aborts", "crash", ["tosa.ceil"], "tosa-to-linalg", 500),
    ],
)
def test_a_planted_fault_is_found_and_reduced(tosafuzz, planted, fault, kind, ops, passes, cases):
    flags = ("--mlir-opt", planted(fault), "--ops", ops[-1], "--passes", passes)
    flags += ("--seed", 1, "--cases", cases)
    findings = tosafuzz.json("run", *flags)["findings"]
    real = ("--mlir-opt", "22", "--corpus", "real")
    candidates = [f for f in findings if (f["kind"], f["ops"]) == (kind, ops)]
    verdicts = [tosafuzz.json("triage", f["case"], *real, status=None) for f in candidates]
    assert any(verdict["kind"] != kind for verdict in verdicts)


@pytest.mark.parametrize("tool", ["tosa-opt", "iree-opt"])
def test_other_tools_can_be_the_compiler(tosafuzz, tool, on_path):
    flags = ("--mlir-opt", on_path(tool), "--ops", "slice", "--seed", 1, "--cases", 600)
    result = tosafuzz.json("run", *flags)
    assert result["cases"] == 600
    finding = result["findings"][0]
    again = tosafuzz.json("triage", finding["case"], "--mlir-opt", tool)
    assert (again["id"], again["known"]) == (finding["id"], True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--mlir-opt", "/no/such/compiler"], "/no/such/compiler"),
        (["--mlir-opt", shutil.which("cat")], "does not behave like mlir-opt"),
        (["--mlir-opt", sys.executable], "does not behave like mlir-opt"),
        (["--corpus", "file/findings"], "file"),
        (["--ops", "nothing"], "tosa.nothing"),
        (["--seeds", "file"], "file:1"),
        (["--passes", "cse,no-such-pass"], "no-such-pass"),
        (["--", "--no-such-pass"], "no-such-pass"),
        (["canonicalize"], "go after --"),
        (["--baseline", "/no/such/baseline"], "/no/such/baseline"),
    ],
)
def test_bad_input_gets_one_message(tosafuzz, mlir_opt, arguments, message):
    tosafuzz.write("file", "Dear maintainers,")
    compiler = [] if "--mlir-opt" in arguments else ["--mlir-opt", mlir_opt(22)]
    (line,) = tosafuzz("run", *compiler, *arguments, status=2).stderr.splitlines()
    assert message in line
    assert not (tosafuzz.folder / "findings").exists()
