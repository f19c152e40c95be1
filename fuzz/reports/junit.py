"""JUnit XML: a test for each finding. New and regressed ones fail, fixed ones pass."""

from xml.etree import ElementTree

from corpus.records import State
from fuzz.reports.details import plain_text
from fuzz.reports.overview import Overview
from fuzz.reports.text import one_line, printable


def junit_xml(overview: Overview) -> str:
    states = overview.states
    totals = {
        "name": "tosafuzz",
        "tests": str(states.total()),
        "failures": str(states[State.NEW] + states[State.REGRESSED]),
        "errors": "0",
        "skipped": str(states[State.KNOWN] + states[State.MUTED]),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for finding in overview.findings:
        kind, title = finding.reproducer.kind, one_line(finding.reproducer.title)
        test = ElementTree.SubElement(
            suite, "testcase", classname=f"tosafuzz.{kind}", name=f"{one_line(finding.id)} {title}"
        )
        if finding.state in (State.NEW, State.REGRESSED):
            failure = ElementTree.SubElement(
                test, "failure", type=kind.value, message=f"{finding.state}: {title}"
            )
            failure.text = printable(plain_text(finding, overview.cases[finding.id]))
        elif finding.state is not State.FIXED:
            reason = f"{finding.state}: {one_line(finding.note) or title}"
            ElementTree.SubElement(test, "skipped", message=reason)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
