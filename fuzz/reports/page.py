"""The HTML report: one file that loads nothing else."""

import base64
import hashlib
from collections import Counter
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from corpus.records import State
from corpus.states import is_regression
from fuzz.dedup.priority import Priority
from fuzz.reports import details, runs
from fuzz.reports.overview import Overview
from fuzz.reports.shell import command
from fuzz.reports.text import printable
from fuzz.reports.timeline import axis_ticks, timeline
from fuzz.reports.titles import title_of
from oracles.kinds import Kind


def html_page(overview: Overview) -> str:
    environment = Environment(
        loader=PackageLoader("fuzz.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = files("fuzz.reports").joinpath("templates/filter.js").read_text(encoding="utf-8")
    bars = timeline(overview.findings)
    page = environment.get_template("report.html").render(
        overview=overview,
        kinds=list(Kind),
        states=list(State),
        priorities=list(Priority),
        counts=Counter(
            (finding.reproducer.kind, item.priority)
            for item in overview.items
            for finding in item.findings
            if finding.state not in (State.FIXED, State.MUTED)
        ),
        histories=Counter(
            runs.history_of(finding)
            for item in overview.changes["new"].items
            for finding in item.findings
        ),
        bars=bars,
        ticks=axis_ticks(bars[-1].total if bars else 1),
        details=details,
        command=command,
        runs=runs,
        title_of=title_of,
        is_regression=is_regression,
        script=Markup(script),
        # The page's policy lets only this script run, whatever a compiler has printed.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return printable(page)
