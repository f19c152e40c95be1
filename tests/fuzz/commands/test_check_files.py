"""The files that `check` reads."""

import subprocess

import pytest

from fuzz.settings import load_settings
from ir.chunks import split_chunks

EMPTY = "func.func @f() { return }"
ADD = """func.func @f(%a: tensor<2xi8>) -> tensor<2xi8> {
  %0 = "tosa.add"(%a, %a) : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}
"""


def test_check_goes_on_after_a_bad_chunk_or_file(tosafuzz):
    (tosafuzz.folder / "tests").mkdir()
    tosafuzz.write("tests/a.mlir", f"{EMPTY}\n// -----\nfunc.func @g( {{\n// -----\n{ADD}")
    tosafuzz.write("tests/b.mlir", EMPTY)
    lines = tosafuzz.json("check", "missing.mlir", "tests", status=2)
    assert [(line["file"], line["line"], line.get("verdict")) for line in lines] == [
        ("missing.mlir", 1, None),
        ("tests/a.mlir", 1, "valid"),
        ("tests/a.mlir", 3, None),
        ("tests/a.mlir", 5, "invalid"),
        ("tests/b.mlir", 1, "valid"),
    ]
    assert "2 valid, 1 invalid, 1 not read" in tosafuzz("check", "tests", status=2).stdout


@pytest.mark.parametrize("release", [19, 22])
def test_check_reads_bytecode(tosafuzz, mlir_opt, release):
    flags = ["--emit-bytecode", "-o", tosafuzz.folder / "a.mlirbc"]
    subprocess.run([mlir_opt(release), *flags], input=ADD, text=True, check=True)
    (violation,) = tosafuzz.json("check", "a.mlirbc", status=1)["violations"]
    assert violation["op"] == "tosa.add"


@pytest.mark.parametrize(
    "marker", ["\n// -----\n", " // -----\n", "\n// ----- // two\n", "\n/// -----\n", "// -----"]
)
def test_chunks_are_those_of_mlir_opt(mlir_opt, marker):
    text = marker.join([EMPTY] * 3)
    argv = [mlir_opt(22), "--split-input-file"]
    printed = subprocess.run(argv, input=text, text=True, capture_output=True).stdout
    assert len(split_chunks(text)) == printed.count("// -----") + 1 == 3


@pytest.mark.parametrize("banner", ["// ----------", "// ----- weights -----", "// ---"])
def test_a_banner_splits_nothing(banner):
    assert len(split_chunks(ADD.replace("  return", f"{banner}\n  return"))) == 1


def test_a_file_name_may_hold_a_comma(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model,v2.mlir").touch()
    seeds = load_settings(seeds=["model,v2.mlir", "a,b"]).seeds
    assert list(map(str, seeds)) == ["model,v2.mlir", "a", "b"]
