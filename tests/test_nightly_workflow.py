import os
import shutil
import subprocess
from pathlib import Path

import pytest

WORKFLOW = Path(__file__).parents[1] / "docs" / "examples" / "nightly.yml"


def test_actionlint_accepts_the_example_workflow():
    actionlint = shutil.which("actionlint")
    if not actionlint:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs actionlint on PATH")
    result = subprocess.run([actionlint, WORKFLOW], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
