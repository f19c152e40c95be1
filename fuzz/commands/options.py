"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CorpusOption = Annotated[
    Path | None,
    typer.Option(
        "--corpus", metavar="DIR", help="The folder of findings.", show_default="findings"
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]
CompilersOption = Annotated[
    list[str] | None,
    typer.Option(
        "--mlir-opt",
        metavar="X",
        help="A compiler: a path, a command name, or a release number such as 19.",
    ),
]
SeedOption = Annotated[
    int | None, typer.Option(help="The same seed gives the same programs.", show_default="random")
]
OpsOption = Annotated[
    str | None, typer.Option(metavar="LIST", help="Only these operators, such as reshape,tile.")
]
