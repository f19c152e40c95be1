"""Goes between a target of the spec and the flags that make one build validate against it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from oracles.driver.passes import Pass, PassInfo, Pipeline
from oracles.passes import ATTACH_TARGET, VALIDATE
from oracles.spec.target import (
    DRAFT_EXTENSIONS,
    EXTENSIONS,
    LEVELS,
    PROFILES,
    Target,
    Version,
    extensions_named,
)

_VERSION = "specification_version"
_OPTION = re.compile(r"""([\w-]+)=(\{[^}]*\}|"[^"]*"|'[^']*'|\S*)""")


@dataclass(frozen=True)
class Validation:
    """What a build's validator can be told."""

    release: int
    options: frozenset[str] | None  # of the validator, which a tool may lack
    nested: bool
    attaches: bool  # the target is set by a pass of its own
    knows_draft: bool
    extensions: frozenset[str]  # as the build names them

    @staticmethod
    def of(
        passes: Mapping[str, PassInfo], release: int, extensions: frozenset[str], nested: bool
    ) -> "Validation":
        validate, attach = passes.get(VALIDATE), passes.get(ATTACH_TARGET)
        options = frozenset(validate.options) if validate else None
        knows_draft = attach is not None and Version.DRAFT in (attach.options.get(_VERSION) or ())
        return Validation(release, options, nested, attach is not None, knows_draft, extensions)

    @cached_property
    def widest(self) -> Target:
        """All that the build supports, but for `dynamic`, which would only switch a check off."""
        version = Version.of(self.release)
        if self.options is not None and not self.knows_draft:
            version = min(version, Version.V1_0)
        knows_levels = self.attaches or self.options is None or "level" in self.options
        level = "8k" if knows_levels else "none"
        extensions = self.supported(version) - {"dynamic"}
        return Target(frozenset(PROFILES), extensions, level, version, self.release)

    def narrowed(self, options: str) -> Target:
        """The widest target, changed as these options of `--tosa-attach-target` say."""
        return _narrowed(self, options)

    def target_of(self, pipeline: Pipeline) -> Target:
        """The target that the pipeline's flags state, or else the widest."""
        return _stated(self, pipeline) or self.widest

    def restated(self, pipeline: Pipeline) -> Pipeline:
        """This build's flags for the validation that another build's pipeline asks for."""
        return self.pipeline(_stated(self, pipeline) or self.narrowed(f"{_VERSION}={Version.V1_0}"))

    def pipeline(self, target: Target) -> Pipeline:
        """The strictest validation against the target, which may be none."""
        if self.options is None:
            return ()
        strict = sorted(name for name in self.options if name.startswith("strict"))
        profiles = ",".join(sorted(target.profiles))
        named = [
            n for n in self.extensions if extensions_named(frozenset({n})) <= target.extensions
        ]
        extensions = ",".join(sorted(named))
        level = ["level=none"] * (target.level != self.widest.level)
        if self.attaches:
            stated = [f"{_VERSION}={target.version}"] * (target.version is Version.DRAFT)
            stated += [f"profiles={profiles}", *[f"extensions={extensions}"] * bool(named), *level]
            attach = Pass(ATTACH_TARGET, " ".join(stated))
            return attach, Pass(VALIDATE, " ".join(strict), self.nested)
        stated = ["profile=bi,mi,mt"] * (self.release == 20)
        if "extension" in self.options:
            stated = [f"profile={profiles}", *[f"extension={extensions}"] * bool(named), *level]
        return (Pass(VALIDATE, " ".join(stated + strict), self.nested),)

    @property
    def takes_targets(self) -> bool:
        """Before TOSA 1.0 there were other profiles, and no extensions."""
        return self.attaches or "extension" in (self.options or ())

    def supported(self, version: Version) -> frozenset[str]:
        """The extensions, as the spec names them."""
        known = frozenset(EXTENSIONS)
        if self.takes_targets:
            known &= extensions_named(self.extensions)
        return known if version is Version.DRAFT else known - DRAFT_EXTENSIONS


def _values(options: str) -> dict[str, str]:
    """By name, in the singular: one pass says `profiles` and the other `profile`."""
    pairs = _OPTION.findall(options)
    return {name.removesuffix("s"): re.sub(r"""[\s{}"']""", "", value) for name, value in pairs}


@lru_cache(maxsize=256)
def _narrowed(validation: Validation, options: str) -> Target:
    widest, values = validation.widest, _values(options)
    if not validation.takes_targets:
        return widest
    version = Version.V1_0 if values.get(_VERSION) == Version.V1_0 else widest.version
    profiles = frozenset(PROFILES).intersection(values.get("profile", "").split(","))
    extensions = widest.extensions
    if "extension" in values:
        extensions = extensions_named(frozenset(values["extension"].split(",")))
    level = values["level"] if values.get("level") in LEVELS else widest.level
    extensions &= validation.supported(version)
    target = Target(profiles or widest.profiles, extensions, level, version, widest.release)
    # The compiler refuses an extension that has no profile to extend.
    return replace(target, extensions=target.extensions & target.features)


@lru_cache(maxsize=1024)
def _stated(validation: Validation, pipeline: Pipeline) -> Target | None:
    options = " ".join(s.options for s in pipeline if s.name in (ATTACH_TARGET, VALIDATE))
    if frozenset(PROFILES).isdisjoint(_values(options).get("profile", "").split(",")):
        return None
    return validation.narrowed(f"{_VERSION}={Version.V1_0} extensions= {options}")
