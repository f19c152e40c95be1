"""JUnit XML: a test for each finding. New and regressed ones fail, fixed ones pass."""

from xml.etree import ElementTree

from corpus.records import Finding, State
from fuzz.reports.details import plain_text
from fuzz.reports.overview import Overview
from fuzz.reports.runs import closing_lines, describe_run
from fuzz.reports.text import one_line, printable
from fuzz.reports.titles import title_of


def junit_xml(overview: Overview) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite")
    findings, run = overview.findings, overview.last_run
    suite.extend(_test(finding, overview.cases[finding.id]) for finding in findings)
    if not findings:  # Jenkins fails a build whose report has no test.
        test = ElementTree.SubElement(suite, "testcase", classname="tosafuzz", name="no findings")
        if not overview.campaign:
            ElementTree.SubElement(test, "skipped", message="no campaign has run on this corpus")
    counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    totals = {name: str(len(suite.findall(path))) for name, path in counted.items()}
    for element in (root, suite):
        element.attrib = {"name": "tosafuzz", **totals}
        element.set("skipped", str(len(suite.findall("*/skipped"))))
    if run:
        lines = [describe_run(run), *closing_lines(run, findings)]
        ElementTree.SubElement(suite, "system-out").text = printable("\n".join(lines))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _test(finding: Finding, case: str) -> ElementTree.Element:
    kind, title = finding.reproducer.kind, one_line(title_of(finding.reproducer))
    test = ElementTree.Element(
        "testcase", classname=f"tosafuzz.{kind}", name=f"{one_line(finding.id)} {title}"
    )
    if finding.state in (State.NEW, State.REGRESSED):
        failure = ElementTree.SubElement(
            test, "failure", type=kind.value, message=f"{finding.state}: {title}"
        )
        failure.text = printable(plain_text(finding, case))
    elif finding.state is not State.FIXED:
        reason = f"{finding.state}: {one_line(finding.note) or title}"
        ElementTree.SubElement(test, "skipped", message=reason)
    return test
