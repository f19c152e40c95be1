"""What a program is judged against: profiles, extensions, a level and a release."""

from dataclasses import dataclass
from typing import NamedTuple


class Limits(NamedTuple):
    rank: int
    kernel: int
    stride: int
    scale: int
    tensor_bytes: int
    nesting: int
    list_size: int


PROFILES = ("pro_int", "pro_fp")
EXTENSIONS = (
    "int16",
    "int4",
    "bf16",
    "fp8e4m3",
    "fp8e5m2",
    "fft",
    "variable",
    "controlflow",
    "doubleround",
    "inexactround",
    "dynamic",
)
LEVELS = {
    "8k": Limits(6, 8192, 8192, 256, 2**31 - 1, 6, 64),
    "none": Limits(32, 2**31 - 1, 2**31 - 1, 2048, 2**63 - 1, 256, 256),
}


@dataclass(frozen=True, slots=True)
class Target:
    profiles: frozenset[str]
    extensions: frozenset[str]
    level: str
    release: int = 22  # of MLIR; before 21, TOSA 0.80 holds where it differs from 1.0


DEFAULT_TARGET = Target(frozenset(PROFILES), frozenset(EXTENSIONS), "8k")
