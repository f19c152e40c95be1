"""Targets to validate under other than a build's widest, as options of `--tosa-attach-target`."""

from generators.choices import Choices
from oracles.spec.target import EXTENSIONS, MX_EXTENSIONS, PROFILES, Version

OLDER_TARGET = f"specification_version={Version.V1_0}"

# Some builds can only be given the MX formats all together.
_CHOSEN_ONE_BY_ONE = [name for name in EXTENSIONS if name not in MX_EXTENSIONS] + ["mxfp"]


def narrower_target(choices: Choices) -> str:
    profiles = choices.pick((*PROFILES, ",".join(PROFILES)))
    share = choices.pick((50, 0, 80))
    extensions = ",".join(name for name in _CHOSEN_ONE_BY_ONE if choices.percent(share))
    version = choices.pick((Version.DRAFT, Version.V1_0))
    level = choices.pick(("8k", "8k", "none"))
    return (
        f"specification_version={version} profiles={profiles} extensions={extensions} level={level}"
    )
