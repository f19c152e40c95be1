"""The `rules` command."""

from difflib import get_close_matches
from typing import Annotated

import typer

import oracles.spec.verifier  # noqa: F401 (importing the verifier declares the rules)
from fuzz.commands.options import JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.reports.faults import fault_of
from ir.errors import InputError
from oracles.spec.rules import RULES, Effect, Layer, Rule

_EFFECTS = {
    Effect.MEANINGLESS: "The program has no result.",
    Effect.UNPREDICTABLE: "The result is unpredictable (a REQUIRE in the spec).",
    Effect.HARMLESS: "The program does not conform, but its result is still defined.",
}


def _complete(incomplete: str) -> list[str]:
    return sorted(id for id in RULES if id.startswith(incomplete))


def rules(
    rule: Annotated[
        str | None,
        typer.Argument(
            metavar="[RULE]", help="A rule's id, or a part of one.", autocompletion=_complete
        ),
    ] = None,
    json: JsonOption = False,
) -> None:
    """List the verifier's rules, or explain one.

    Examples:
      tosafuzz rules reshape
      tosafuzz rules slice.result-shape
    """
    part = (rule or "").strip("[]").removeprefix("tosa.")
    listed = [RULES[part]] if part in RULES else [RULES[id] for id in sorted(RULES) if part in id]
    if not listed:
        close = "".join(f"did you mean {id}? " for id in get_close_matches(part, RULES, 1))
        raise InputError(f"no rule '{rule}'; {close}`tosafuzz rules` lists them")
    if json:
        print_json(
            {"rules": [{"id": r.id, "layer": r.layer, "summary": r.summary} for r in listed]}
        )
    elif len(listed) == 1:
        print_text(_explanation(listed[0]))
    else:
        width = max(len(each.id) for each in listed)
        for each in listed:
            print_text(f"{each.id:<{width}}  {each.layer:<11}  {each.summary}")


def _explanation(rule: Rule) -> str:
    rows = {
        "Layer": rule.layer.value,
        "Broken by": "the values of tensors" if rule.runtime else fault_of(rule.id),
        "If broken": _EFFECTS[rule.effect],
        "Checked by": _checker(rule),
    }
    lines = [f"{name + ':':<11} {value}" for name, value in rows.items()]
    return "\n".join([f"{rule.id}: {rule.summary}.", "", *lines])


def _checker(rule: Rule) -> str:
    if rule.runtime or rule.effect is Effect.UNPREDICTABLE:
        return "no compiler has to"
    if rule.layer is Layer.STRUCTURE:
        return "the op verifier, or else tosa-validate"
    return "tosa-validate"
