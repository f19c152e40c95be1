"""Choices from a seeded random number generator: the fastest, and the default."""

from itertools import islice

from fuzz.engines import Harvest, Order
from generators.choices import seeded
from generators.programs import generate_many


def produce(order: Order) -> Harvest:
    samples = generate_many(seeded(order.seed), order.scope, order.style)
    return Harvest(islice(samples, order.count))
