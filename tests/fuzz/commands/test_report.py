import os
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from corpus.records import Difference, State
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
    corpus.add_run(run_summary(fixed=(fixed,), regressed=(back,), compilers=(HOSTILE,)))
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
    assert texts(page, "#reach li") == ["tosa.fft2d"]


def test_compiler_output_stays_text(page):
    assert page.title == "tosafuzz: 1 new, 1 back, 1 fixed"
    assert len(page.find_elements(By.CSS_SELECTOR, "script, img, link")) == 1
    assert "<script>" in texts(page, "#new li")[0]
    assert page.get_log("browser") == []


def test_the_filters_combine_and_a_link_undoes_them(page):
    page.find_element(By.ID, "words").send_keys("GOT 44")
    assert texts(page, ".finding .title") == ["bad fold"]
    Select(page.find_element(By.ID, "state")).select_by_visible_text("fixed")
    assert texts(page, "#shown") == ["0 of 5"]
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
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["5", "2", "1"]
    kinds = [failure.get("type") for failure in suite.iter("failure")]
    assert kinds == ["missing-check", "crash"]


def test_the_summary_holds_no_markup_from_the_compiler(reports):
    summary = tosafuzz("report", "--markdown", "-", cwd=reports).stdout
    html = MarkdownIt().enable("table").render(summary)
    assert "1 new, 1 back, 1 fixed" in html
    assert html.count("<td>") == 9
    assert not any(markup in html for markup in ("<script", "<img", "<a ", "\x1b"))


def test_an_empty_corpus_gets_its_report_in_the_folder(tmp_path):
    Corpus.open(tmp_path / "findings", create=True)
    result = tosafuzz("report", cwd=tmp_path)
    assert result.stdout == "Wrote findings/report.html\nWrote findings/junit.xml\n"
    assert "No campaign" in (tmp_path / "findings" / "report.html").read_text()
