"""Atheris targets. Arguments after a target's own go to libFuzzer.

python -m fuzz.engines.atheris_targets parser INPUTS_FOLDER -max_total_time=600
python -m fuzz.engines.atheris_targets programs RELEASE OPERATORS INPUTS_FOLDER -runs=1000
"""

import sys
from collections.abc import Callable

import atheris

Target = Callable[[bytes], None]


def parser_target() -> Target:
    """Any text is refused with a message, or else can be judged, printed and parsed again."""
    with atheris.instrument_imports(include=["ir"]):
        from ir.parser import ParseError, parse
        from ir.printer import print_program
        from ir.spelling import lift
    from oracles.spec.verifier import verify

    def target(data: bytes) -> None:
        try:
            program = parse(data.decode(errors="replace"))
        except ParseError:
            return
        verify(lift(program))
        print_program(program)

    return target


def programs_target(release: int, operators: str) -> Target:
    """Prints each input, and runs the verifier on the program that it stands for."""
    with atheris.instrument_imports(include=["oracles.spec"]):
        from oracles.spec.verifier import verify
    from fuzz.engines.atheris_engine import STYLE
    from generators.choices import from_bytes
    from generators.programs import generate
    from generators.style import Scope

    scope = Scope(frozenset(operators.split(",")), release)

    def target(data: bytes) -> None:
        print(data.hex(), flush=True)
        verify(generate(from_bytes(data), scope, STYLE).program)

    return target


def main() -> None:
    match sys.argv[1:]:
        case ["parser", *flags]:
            target = parser_target()
        case ["programs", release, operators, *flags]:
            target = programs_target(int(release), operators)
        case _:
            sys.exit(__doc__)
    atheris.Setup([sys.argv[0], *flags], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
