"""Builds that are broken, missing or named, as the commands meet them."""

from fuzz.compilers import CompilerRef, load, open_compilers
from fuzz.settings import Settings


def test_a_build_can_be_given_a_name(mlir_opt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a=b").symlink_to(mlir_opt(19))
    old, new = open_compilers(Settings(mlir_opt=(f"nightly={mlir_opt(22)}", "a=b")), print)
    assert (old.name, new.name) == (old.label, "nightly")
    assert old.label.startswith("19.") and new.label.startswith("22.")
    assert load(CompilerRef.of(new)).name == "nightly"


def test_a_compiler_that_cannot_be_started_is_status_two(tosafuzz, patched):
    binary = patched()
    launcher = tosafuzz.write("mlir-opt", f'#!/bin/sh\nexec {binary} "$@"\n')
    launcher.chmod(0o755)
    tosafuzz("generate", "--mlir-opt", launcher)
    binary.unlink()
    assert str(binary) in tosafuzz("run", "--mlir-opt", launcher, "--cases", 10, status=2).stderr


def test_an_operator_that_always_crashes_is_a_finding_and_the_rest_goes_on(tosafuzz, patched):
    binary = patched(crashes=["mlir::tosa::TileOp::verify"])
    flags = ("--ops", "tile,bitwise_not", "--cases", 200, "--seed", 1, "--jobs", 1)
    run = tosafuzz.json("run", "--mlir-opt", binary, *flags)
    assert any(f["kind"] == "crash" and f["ops"] == ["tosa.tile"] for f in run["findings"])
    assert run["cases"] > 50
