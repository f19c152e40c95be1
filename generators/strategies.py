"""The generators as Hypothesis strategies."""

from hypothesis import strategies

from generators.choices import Choices
from generators.programs import Sample, generate
from generators.style import Scope, Style


@strategies.composite
def samples(draw: strategies.DrawFn, scope: Scope, style: Style) -> Sample:
    return generate(Choices(lambda count: draw(strategies.integers(0, count - 1))), scope, style)
