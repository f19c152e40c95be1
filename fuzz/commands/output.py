"""What several commands print."""

import json

from fuzz.reports.text import printable


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_text(text: str) -> None:
    print(printable(text))
