import json
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("tosafuzz"))


class Tosafuzz:
    """The installed command, run in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def __call__(self, *arguments, status=0):
        done = subprocess.run(
            self._argv(arguments), cwd=self.folder, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, command, *arguments, status=0):
        lines = self(command, "--json", *arguments, status=status).stdout.splitlines()
        return json.loads(lines[0]) if len(lines) == 1 else [json.loads(line) for line in lines]

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        run = subprocess.Popen(self._argv(arguments), cwd=self.folder, **pipes, **options)
        self.started.append(run)
        return run

    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name

    def case(self, finding):
        return (self.folder / finding["case"]).read_text()

    def _argv(self, arguments):
        return [COMMAND, *map(str, arguments)]


@pytest.fixture
def tosafuzz(tmp_path):
    command = Tosafuzz(tmp_path)
    yield command
    for run in command.started:
        run.kill()


@pytest.fixture
def triage(tosafuzz, mlir_opt):
    def run(text, *flags, releases=(22,), status=0):
        file = tosafuzz.write("report.txt", text)
        compilers = [word for release in releases for word in ("--mlir-opt", mlir_opt(release))]
        found = tosafuzz.json(
            "triage", file, *compilers, *(["--", *flags] * bool(flags)), status=status
        )
        assert file.read_bytes() == text.encode()
        return found

    return run


@pytest.fixture
def planted(tmp_path, mlir_opt):
    """Makes a compiler that is release 22 but for the named faults, which no release has."""

    def make(*faults):
        path = tmp_path / "mlir-opt"
        path.write_text(
            f"#!{sys.executable} -SB\n"
            f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
            f"import planted; planted.main({str(mlir_opt(22))!r}, {faults!r})\n"
        )
        path.chmod(0o755)
        return path

    return make
