"""Adds a triaged bug to the corpus."""

from collections.abc import Sequence

from corpus import states
from corpus.records import Finding, Reproducer, Status
from corpus.store import Corpus
from fuzz.dedup.signature import signature_of
from fuzz.triage.replay import replay, replay_all
from oracles.driver.compiler import Compiler


def record(
    corpus: Corpus, reproducer: Reproducer, compilers: Sequence[Compiler]
) -> tuple[Finding, bool]:
    """The finding, with what each compiler does with its case, and whether it is a new one."""
    (found_on,) = (each for each in compilers if each.identity == reproducer.compiler_identity)
    finding, is_new = corpus.record(reproducer, _known_as(corpus, reproducer, found_on))
    # A known finding keeps its own case, and other compilers may treat that one differently.
    answers = {
        each.name: Status.FAILS
        if is_new and each is found_on
        else replay(finding.reproducer, each).status
        for each in compilers
    }
    return corpus.update(finding.id, lambda old: states.with_answers(old, answers)), is_new


def _known_as(corpus: Corpus, reproducer: Reproducer, compiler: Compiler) -> str | None:
    """A finding from another build, or another tosafuzz, may have this signature here."""
    if corpus.owner(reproducer.signature):
        return None
    alike = [
        finding
        for finding in corpus.every_finding()
        if (own := finding.reproducer).pass_name == reproducer.pass_name
        and (own.kind.is_fatal or own.kind is reproducer.kind)
        and own.kind.is_fatal == reproducer.kind.is_fatal
        and not set(own.ops).isdisjoint(reproducer.ops)
    ]
    replays = replay_all([finding.reproducer for finding in alike], compiler)
    for finding, (_, failing, is_same_bug) in zip(alike, replays, strict=True):
        if failing and is_same_bug and signature_of(*failing) == reproducer.signature:
            return finding.id
    return None
