"""The HTML report: one file that loads nothing else."""

import base64
import hashlib
from collections import Counter
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from corpus.records import State
from corpus.states import is_regression
from fuzz.reports import details
from fuzz.reports.overview import Overview, describe_run
from fuzz.reports.shell import command
from fuzz.reports.text import clip, printable
from fuzz.reports.timeline import timeline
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
    page = environment.get_template("report.html").render(
        overview=overview,
        kinds=list(Kind),
        states=list(State),
        counts=Counter((finding.reproducer.kind, finding.state) for finding in overview.findings),
        bars=timeline(overview.findings),
        details=details,
        clip=clip,
        command=command,
        describe_run=describe_run,
        is_regression=is_regression,
        script=Markup(script),
        # The page's policy lets only this script run, whatever a compiler has printed.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return printable(page)
