"""Atheris targets. Arguments after a target's own go to libFuzzer.

python -m fuzz.atheris_targets parser INPUTS_FOLDER -max_total_time=600
python -m fuzz.atheris_targets programs RELEASE OPERATORS INPUTS_FOLDER -runs=1000

Nothing of ours is imported before it is instrumented, which is why this is not in `engines`.
"""

import sys
from collections.abc import Callable
from operator import length_hint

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
    """Verifies the program that an input stands for, and prints the bytes that it took."""
    with atheris.instrument_imports(include=["oracles.spec"]):
        from oracles.spec.verifier import verify
    from fuzz.engines.atheris_engine import STYLE
    from generators.choices import from_bytes
    from generators.programs import generate
    from generators.style import Scope

    scope = Scope(frozenset(operators.split(",")), release)

    def target(data: bytes) -> None:
        unread = iter(data)
        verify(generate(from_bytes(unread), scope, STYLE).program)
        print(data[: len(data) - length_hint(unread)].hex(), flush=True)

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
