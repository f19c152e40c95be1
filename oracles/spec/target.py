"""What a program is judged against: a version of the spec, profiles, extensions and a level."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ir.spelling import NEWEST


class Version(StrEnum):
    """Named as `--tosa-attach-target` names them. A later one compares greater."""

    V0_80 = "0.80"
    V1_0 = "1.0"
    DRAFT = "1.1.draft"

    @staticmethod
    def of(release: int) -> "Version":
        """The newest that a release of MLIR follows."""
        return Version.V0_80 if release < 21 else Version.V1_0 if release < 22 else Version.DRAFT


class Limits(NamedTuple):
    rank: int
    kernel: int
    stride: int
    scale: int
    size: int  # the largest tensor in bytes, and the largest value in a shape
    nesting: int
    list_size: int
    shape_length: int


LEVELS = {
    "8k": Limits(6, 8192, 8192, 256, 2**31 - 1, 6, 64, 16),
    "none": Limits(32, 2**31 - 1, 2**31 - 1, 2048, 2**63 - 1, 256, 256, 64),
}

PROFILES = ("pro_int", "pro_fp")
MX_EXTENSIONS = (
    *("mx_common", "mx_fp4e2m1", "mx_fp6e2m3", "mx_fp6e3m2"),
    *("mx_fp8e4m3", "mx_fp8e5m2", "mx_int8"),
)
DRAFT_EXTENSIONS = frozenset({"int64", "shape", "mxfp_conv", *MX_EXTENSIONS})
# Each extension, with the profiles of which it needs one.
EXTENSIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("int16", "int4", "doubleround", "inexactround"), ("pro_int",)),
    **dict.fromkeys(("bf16", "fp8e4m3", "fp8e5m2", "fft"), ("pro_fp",)),
    **dict.fromkeys(("variable", "controlflow", "dynamic", "int64", "shape"), PROFILES),
    **dict.fromkeys(("mxfp_conv", *MX_EXTENSIONS), ("pro_fp",)),
}


@dataclass(frozen=True, slots=True)
class Target:
    profiles: frozenset[str]
    extensions: frozenset[str]
    level: str
    version: Version = Version.V1_0
    release: int = NEWEST  # of MLIR, which is held to the draft only as it stood by then
    # The profiles, and the extensions that have a profile to extend.
    features: frozenset[str] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        usable = [e for e in self.extensions if not self.profiles.isdisjoint(EXTENSIONS[e])]
        object.__setattr__(self, "features", frozenset({*self.profiles, *usable}))


def widest(version: Version, release: int = NEWEST) -> Target:
    """Both profiles and every extension, at level 8K."""
    return Target(frozenset(PROFILES), frozenset(EXTENSIONS), "8k", version, release)


def extensions_named(names: frozenset[str]) -> frozenset[str]:
    """MLIR's `mxfp` is all the MX formats, which the draft has since split up."""
    return names - {"mxfp"} | frozenset(MX_EXTENSIONS) if "mxfp" in names else names


DEFAULT_TARGET = widest(Version.V1_0)
