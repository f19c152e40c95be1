"""Choices from Hypothesis, which favours boundaries and repeats."""

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.configuration import set_hypothesis_home_dir
from platformdirs import user_cache_path

from fuzz.engines import Harvest, Order
from generators.programs import Sample
from generators.strategies import samples

# It would otherwise leave a folder wherever the user happens to be.
set_hypothesis_home_dir(user_cache_path("tosafuzz") / "hypothesis")


def produce(order: Order) -> Harvest:
    found: list[Sample] = []

    # Programs are judged in a batch afterwards, so there is no failure here to shrink.
    @seed(order.seed)
    @settings(
        max_examples=order.count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(samples(order.scope, order.style))
    def collect(sample: Sample) -> None:
        found.append(sample)

    collect()
    return Harvest(found[: order.count])
