"""Choices from a seeded random number generator: the fastest, and the default."""

from fuzz.engines import Harvest, Order
from generators.choices import seeded
from generators.programs import generate


def produce(order: Order) -> Harvest:
    choices = seeded(order.seed)
    return Harvest([generate(choices, order.scope, order.style) for _ in range(order.count)])
