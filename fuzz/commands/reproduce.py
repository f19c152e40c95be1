"""The `reproduce` command, whose exit statuses are those of `git bisect run`."""

import typer

from corpus.records import Status
from corpus.store import Corpus
from fuzz.commands.findings import IdArgument
from fuzz.commands.options import CompilersOption, CorpusOption, JsonOption
from fuzz.commands.output import print_json, print_text
from fuzz.commands.status import say
from fuzz.compilers import open_request
from fuzz.settings import load_settings
from fuzz.triage.replay import replay
from ir.errors import InputError

_EXIT_STATUSES = {Status.PASSES: 0, Status.FAILS: 1, Status.NOT_APPLICABLE: 125}
_ABORT_BISECTION = 128  # Git takes a lower status for a bad commit.


def reproduce(
    id: IdArgument,
    mlir_opt: CompilersOption = None,
    corpus: CorpusOption = None,
    json: JsonOption = False,
) -> None:
    """Run one finding's case, and change nothing in the corpus.

    Exits with 0 if it passes, 1 if it fails, and 125 if it cannot be tried: the compiler does not
    start, lacks the pass, or fails in another way. A wrong id or corpus gives 128.

    Example:
      git bisect run sh -c 'ninja mlir-opt || exit 125; tosafuzz reproduce 3fa9'
    """
    try:
        settings = load_settings(mlir_opt=mlir_opt, corpus=corpus)
        finding = Corpus.open(settings.corpus).get(id)
    except InputError as error:
        say(f"tosafuzz: error: {error}")
        raise typer.Exit(_ABORT_BISECTION) from error
    try:
        compiler = open_request([None, *settings.mlir_opt][-1], settings, say)
        status, failing, is_same_bug = replay(finding.reproducer, compiler)
        reason = failing[1].summary if failing else ""
        if failing and not is_same_bug:
            status, reason = Status.NOT_APPLICABLE, f"another failure is in the way: {reason}"
    except InputError as error:
        status, reason = Status.NOT_APPLICABLE, str(error)
    if json:
        print_json({"id": finding.id, "status": status, "reason": reason})
    else:
        words = "cannot be tried" if status is Status.NOT_APPLICABLE else status
        print_text(f"{finding.id} {words}" + f": {reason}" * bool(reason))
    raise typer.Exit(_EXIT_STATUSES[status])
