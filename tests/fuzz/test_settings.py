from pathlib import Path

import pytest

from fuzz.settings import Settings, load_settings
from ir.errors import InputError


@pytest.fixture(autouse=True)
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "tosafuzz.toml"


def test_flags_override_the_file(toml):
    toml.write_text(
        'corpus = "night"\nmlir-opt = [19, "build/mlir-opt"]\ntime = "2h"\nseed = 7\n'
        'fail-on-new = true\nops = "add, tosa.mul"\nseeds = ["tests"]\n'
    )
    assert load_settings(time="90s", seed=0, jobs=None, fail_on_new=False) == Settings(
        corpus=Path("night"),
        mlir_opt=("19", "build/mlir-opt"),
        time=90,
        seed=0,
        ops=("add", "tosa.mul"),
        seeds=(Path("tests"),),
    )


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("10m", 600), ("1h30m", 5400), ("0.5", 0.5), (45, 45)]
)
def test_durations(text, seconds):
    assert load_settings(time=text).time == seconds


@pytest.mark.parametrize("text", ["", "soon", "0s", "-5s", "10ms", "nan", "1" * 5000, True])
def test_bad_durations(text):
    with pytest.raises(InputError, match="--time: expected a duration"):
        load_settings(time=text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mlir_opt = 19", "unknown key 'mlir_opt'; the nearest is 'mlir-opt'"),
        ("jbos = 2", "the nearest is 'jobs'"),
        ("jobs = 0", "jobs: expected a whole number from 1"),
        ("jobs = true", "jobs: expected a whole number"),
        ("engine = 'afl'", "one of random, hypothesis, atheris"),
        ("fail-on-new = 'no'", "true or false"),
        ("ops = [[]]", "ops: expected a name"),
        ("\njobs = = 2", "line 2"),
    ],
)
def test_a_bad_file_gets_one_clear_message(toml, text, message):
    toml.write_text(text)
    with pytest.raises(InputError, match=f"tosafuzz.toml: .*{message}"):
        load_settings()
