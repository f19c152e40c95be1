"""The `--spec` option of `check` and `generate`."""

from typing import Annotated

import typer

from ir.errors import InputError
from oracles.spec.target import Version

SpecOption = Annotated[
    str | None,
    typer.Option(
        "--spec",
        "--spec-version",
        metavar="VERSION",
        help="The version of TOSA to judge by: 0.80, 1.0 or 1.1.draft.",
        show_default="by what the program uses",
    ),
]

_VERSIONS = {str(version): version for version in Version} | {"1.1": Version.DRAFT}


def version_named(text: str | None) -> Version | None:
    if text is not None and text not in _VERSIONS:
        raise InputError(f"--spec: '{text}' is not one of {', '.join(Version)}")
    return _VERSIONS.get(text or "")
