"""The values that programs compute."""

from collections.abc import Callable
from typing import TypeAlias

Evaluator: TypeAlias = Callable[..., object]
