"""Choices from Atheris's bytes, guided by coverage of the verifier.

libFuzzer never gives control back, so it runs in a child that only prints the inputs it tries.
No compiler runs there, so no finding can stop it.
"""

import hashlib
import sys
from importlib.util import find_spec
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from fuzz.engines import Generated, Request
from generators.choices import from_bytes
from generators.programs import generate
from generators.style import Style
from ir.errors import InputError
from oracles.driver.janitor import own_janitor
from oracles.driver.process import Limits, execute

if find_spec("atheris") is None:
    raise InputError("the atheris engine needs Atheris, which is built for Linux on x86-64 only")

# One style for every job, so that a kept input goes on meaning the same program.
STYLE = Style(faulty=50)
_INPUT_BYTES = 96
_LIMITS = Limits(cpu_seconds=600)


def input_name(data: bytes) -> str:
    """As libFuzzer names the files of its corpus."""
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()


def produce(request: Request) -> Generated:
    kept = set(request.kept_inputs)
    with TemporaryDirectory(dir=own_janitor().scratch) as name:
        folder = Path(name)
        # From nothing, libFuzzer would take long to reach inputs that make whole programs.
        seeds = range(request.seed, request.seed + request.count // 8 + 1)
        starters = [Random(seed).randbytes(_INPUT_BYTES) for seed in seeds]
        for data in kept.union(starters):
            (folder / input_name(data)).write_bytes(data)
        completed = execute(
            [
                *(sys.executable, "-m", "fuzz.atheris_targets", "programs"),
                *(str(request.scope.release), ",".join(sorted(request.scope.operators)), name),
                f"-seed={request.seed % 2**31 + 1}",
                f"-runs={len(kept) + 2 * request.count}",
                *(f"-max_len={_INPUT_BYTES}", "-len_control=0", "-reload=0", "-verbosity=0"),
            ],
            "",
            _LIMITS,
        )
        found = {file.read_bytes() for file in folder.iterdir()}
    tried = dict.fromkeys(map(bytes.fromhex, completed.stdout.split()))
    if not tried:
        raise InputError(f"Atheris did not run: {completed.stderr.strip()[-300:]}")
    # The kept inputs were judged when they were new, and every run starts with the empty one.
    fresh = [data for data in tried if data and data not in kept]
    fresh = Random(request.seed).sample(fresh, min(len(fresh), request.count))
    scope = request.scope._replace(favoured=frozenset())
    samples = [generate(from_bytes(data), scope, STYLE) for data in fresh]
    return Generated(samples, tuple(sorted(found.difference(kept, starters))))
