import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"


@pytest.mark.parametrize("name", ["nightly.yml", "pull-request.yml"])
def test_actionlint_accepts_the_example(on_path, name):
    argv = [on_path("actionlint"), EXAMPLES / name]
    result = subprocess.run(argv, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
