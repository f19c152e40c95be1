"""The `rules` command."""

import oracles.spec.verifier  # noqa: F401 (importing the verifier declares the rules)
from fuzz.commands.options import JsonOption
from fuzz.commands.output import print_json, print_text
from oracles.spec.rules import RULES


def rules(json: JsonOption = False) -> None:
    """List the verifier's rules.

    Example:
      tosafuzz rules | grep reshape
    """
    listed = sorted(RULES.values(), key=lambda rule: rule.id)
    if json:
        print_json(
            {"rules": [{"id": r.id, "layer": r.layer, "summary": r.summary} for r in listed]}
        )
        return
    width = max(len(rule.id) for rule in listed)
    for rule in listed:
        print_text(f"{rule.id:<{width}}  {rule.layer:<11}  {rule.summary}")
