import os
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from corpus.records import CoverageSummary, Difference, Reached, State, short_id
from corpus.store import Corpus
from oracles.kinds import Kind
from tests.corpus.samples import HOSTILE, reproducer, run_summary, tosafuzz


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    corpus = Corpus.open(folder / "findings", create=True)

    def add(state, *arguments, **changes):
        finding, _ = corpus.record(reproducer(*arguments, **changes))
        return corpus.update(finding.id, lambda old: replace(old, state=state)).id

    add(State.NEW, HOSTILE, case=f"```\n{HOSTILE}", output=HOSTILE * 30, rule=HOSTILE)
    add(
        State.KNOWN, "bad fold", kind=Kind.WRONG_RESULT, difference=Difference((), (), (), "got 44")
    )
    add(State.FIXED, "mended long ago")
    fixed = add(State.FIXED, "mended today")
    back = add(State.REGRESSED, "gap again", op="tosa.tile", kind=Kind.MISSING_CHECK)
    broken = add(State.NEW, "worked yesterday", op="tosa.pad")
    add(State.KNOWN, "twin", op="tosa.abs")
    add(State.KNOWN, "other twin", op="tosa.abs")
    parts = (Reached("tosa-to-linalg", 30, 40),), (Reached(f"mlir::tosa::{HOSTILE}", 0, 9),)
    run = run_summary(
        fixed=(fixed,),
        regressed=(back,),
        broken=(broken,),
        compilers=(HOSTILE,),
        builds=("today",),
        last_build="yesterday",
        skipped={"like a known crash": 1200, "never met": 0},
        coverage=CoverageSummary(30, 40, *parts),
    )
    corpus.add_run(run)
    tosafuzz("report", "--html", "r.html", "--junit", "r.xml", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    driver, chromium = shutil.which("chromedriver"), shutil.which("chromium")
    if not (driver and chromium):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.add_argument("--headless")
    for feature in ("gpu", "quic", "background-networking", "component-update", "sync"):
        options.add_argument(f"--disable-{feature}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture
def page(browser, reports):
    browser.get((reports / "r.html").as_uri())
    return browser


def texts(page, selector):
    return [e.text for e in page.find_elements(By.CSS_SELECTOR, selector) if e.is_displayed()]


def test_the_page_opens_with_what_changed(page):
    assert texts(page, "#back li") == ["gap again"]
    assert texts(page, "#fixed li") == ["mended today"]
    assert texts(page, ".finding .title")[0] == "gap again"
    assert texts(page, "#broken li") == ["worked yesterday"]
    assert texts(page, "#build") == ["The compiler has changed since the run before."]
    assert texts(page, "#new .history") == ["1: not known whether the last build had it"]


def test_the_page_says_what_was_reached_and_skipped(page):
    assert texts(page, "#reach li") == ["tosa.fft2d"]
    assert texts(page, "#coverage .count:not(.axis)") == ["10", "9"]
    assert texts(page, "#skipped tbody tr") == ["like a known crash 1,200"]


def test_a_group_is_one_row_until_a_filter_needs_the_rest(page):
    [first] = [title for title in texts(page, ".finding .title") if "twin" in title]
    [other] = {"twin", "other twin"} - {first}
    page.find_element(By.ID, "words").send_keys(short_id(other))
    assert texts(page, ".finding .title") == [other]


def test_compiler_output_stays_text(page):
    assert page.title == "tosafuzz: 1 broken by this build, 1 new, 1 back, 1 fixed"
    assert len(page.find_elements(By.CSS_SELECTOR, "script, img, link")) == 1
    assert "<script>" in texts(page, "#new li")[0]
    assert page.get_log("browser") == []


def test_the_filters_combine_and_a_link_undoes_them(page):
    page.find_element(By.ID, "words").send_keys("GOT 44")
    assert texts(page, ".finding .title") == ["bad fold"]
    Select(page.find_element(By.ID, "state")).select_by_visible_text("fixed")
    assert texts(page, "#shown") == ["0 of 8"]
    page.find_element(By.CSS_SELECTOR, "#back a").click()
    [command] = texts(page, ".command")
    assert command.startswith("mlir-opt findings/missing-check-gap-again")


def test_the_page_fits_a_phone(page):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    page.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360


def test_junit_fails_what_is_new_or_back(reports):
    suite = ElementTree.parse(reports / "r.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["8", "3", "3"]
    kinds = [failure.get("type") for failure in suite.iter("failure")]
    assert kinds == ["missing-check", "crash", "crash"]
    assert "like a known crash: 1,200" in suite.findtext("system-out")


def test_the_summary_holds_no_markup_from_the_compiler(reports):
    summary = tosafuzz("report", "--markdown", "-", cwd=reports).stdout
    html = MarkdownIt().enable("table").render(summary)
    assert "1 new, 1 back, 1 fixed" in html
    assert html.count("<table>") == 7
    assert "<td>1,200</td>" in html
    assert not any(markup in html for markup in ("<script", "<img", "<a ", "\x1b"))


def test_an_empty_corpus_gets_its_report_in_the_folder(tmp_path):
    Corpus.open(tmp_path / "findings", create=True)
    result = tosafuzz("report", cwd=tmp_path)
    assert result.stdout == "Wrote findings/report.html\nWrote findings/junit.xml\n"
    assert "No campaign" in (tmp_path / "findings" / "report.html").read_text()
    assert len(ElementTree.parse(tmp_path / "findings/junit.xml").findall(".//testcase")) == 1
