"""Choices from Hypothesis, which favours boundaries and repeats."""

import os

from hypothesis import HealthCheck, Phase, given, seed, settings
from platformdirs import user_cache_path

from fuzz.engines import Generated, Request
from generators.programs import Sample
from generators.strategies import samples

# It would otherwise leave a folder wherever the user happens to be.
os.environ.setdefault(
    "HYPOTHESIS_STORAGE_DIRECTORY", str(user_cache_path("tosafuzz") / "hypothesis")
)


def produce(request: Request) -> Generated:
    found: list[Sample] = []

    # Programs are judged in a batch afterwards, so there is no failure here to shrink.
    @seed(request.seed)
    @settings(
        max_examples=request.count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(samples(request.scope, request.style))
    def collect(sample: Sample) -> None:
        found.append(sample)

    collect()
    return Generated(found[: request.count])
