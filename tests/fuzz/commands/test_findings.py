import json
from dataclasses import replace
from functools import partial

import pytest
from markdown_it import MarkdownIt

from corpus.records import State, Status
from corpus.store import Corpus
from oracles.kinds import Kind
from tests.corpus.samples import HOSTILE, reproducer, tosafuzz


@pytest.fixture
def corpus(tmp_path):
    return Corpus.open(tmp_path / "findings", create=True)


@pytest.fixture
def cli(tmp_path):
    return partial(tosafuzz, cwd=tmp_path)


def test_list_filters_and_points_at_the_case(corpus, cli, tmp_path):
    corpus.record(reproducer())
    hang, _ = corpus.record(reproducer("slow", kind=Kind.HANG))
    [listed] = json.loads(cli("list", "--kind", "hang", "--json").stdout)["findings"]
    assert (listed["id"], listed["ops"], listed["rule"]) == (hang.id, ["tosa.reshape"], None)
    assert (tmp_path / listed["case"]).read_text() == hang.reproducer.case
    assert cli("list", "--state", "fixed").stdout == "No findings.\n"


def test_list_filters_by_operator_and_pass_and_shows_a_group_as_one_row(corpus, cli):
    one, two = (corpus.record(reproducer(name))[0] for name in ("one", "two"))
    corpus.record(reproducer("three", "tosa.tile", pass_name=None))

    def rows(*flags):
        return cli("list", *flags).stdout.splitlines()[1:]

    [row] = rows("--op", "reshape")
    assert one.id in row and two.id in row
    assert len(rows("--pass", "canonicalize", "--all")) == 2
    assert len(rows("--pass", "verifier")) == 1
    assert not rows("--priority", "low")


def test_untrusted_text_does_not_reach_the_terminal(corpus, cli):
    finding, _ = corpus.record(reproducer(title=f"[red]a\n{HOSTILE}", output=HOSTILE))
    table = cli("list").stdout
    assert len(table.splitlines()) == 2
    for text in (table, cli("show", finding.id).stdout):
        assert "[red]" in text
        assert not set("\x1b\x00\u202e") & set(text)


def test_the_draft_has_what_maintainers_ask_for(corpus, cli):
    seen = reproducer(rule="reshape.count", compiler_version="LLVM 24 (abc123)", output="```\n<b>")
    draft = cli("show", corpus.record(seen)[0].id[:4], "--markdown").stdout
    blocks = [token.content for token in MarkdownIt().parse(draft) if token.type == "fence"]
    assert blocks == [
        "cat > case.mlir <<'EOF'\n\"tosa.reshape\"() : () -> ()\nEOF\n"
        "mlir-opt case.mlir --canonicalize\n",
        "```\n<b>\n",
        "LLVM 24 (abc123)\n",
    ]
    assert "reshape.count" in draft
    assert "fuzzer" in draft
    assert "tosa_spec.html#_reshape" in draft
    assert "issues?q=is%3Aissue+tosa.reshape+canonicalize" in draft


def test_show_lists_compilers_in_order_and_names_the_first_bad_one(corpus, cli):
    finding, _ = corpus.record(reproducer())
    answers = {"old": "fails", "good": "passes", "odd": "not applicable", "bad": "fails"}
    releases = {name: Status(status) for name, status in (answers | {"also": "fails"}).items()}
    corpus.update(finding.id, lambda old: replace(old, releases=releases))
    shown = cli("show", finding.id).stdout
    assert "old: fails; good: passes; odd: not applicable; bad: fails; also: fails" in shown
    assert "First bad:  bad\n" in shown


def test_muting_needs_a_reason(corpus, cli):
    finding, _ = corpus.record(reproducer())
    assert cli("mark", finding.id, "muted").returncode == 2
    assert corpus.get(finding.id) == finding
    cli("mark", finding.id, "muted", "by design")
    muted = corpus.get(finding.id)
    assert (muted.state, muted.note) == (State.MUTED, "by design")


def test_merge_then_split(corpus, cli):
    one, two = (corpus.record(reproducer(name))[0] for name in ("one", "two"))
    assert cli("merge", one.id, one.id).returncode == 2
    cli("merge", one.id, two.id)
    assert len(corpus.findings()) == 1
    assert two.id in cli("show", one.id).stdout
    cli("split", one.id, two.id)
    assert corpus.get(two.id) == two
