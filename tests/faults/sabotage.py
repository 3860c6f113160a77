"""The state machine notices when a safeguard is taken out. `make faults` runs this."""

from dataclasses import replace

import pytest

from tests.faults.test_state_machine import run_sequences
from wikiedits_assets.ingest import lineage
from wikiedits_assets.ingest.dumps import admission
from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.tables.content_history import merge, merge_dumps
from wikiedits_assets.tables.discovery import declarations


def let_go_of_a_missing_file(monkeypatch):
    monkeypatch.setattr(merge_dumps, "refuse_loss", lambda *_: None)


def leave_creation_events(monkeypatch):
    history = declarations()["history"]
    redactable = replace(history.redactable, also=history.redactable.also[1:])
    monkeypatch.setitem(declarations(), "history", replace(history, redactable=redactable))


def trust_an_id_alone(monkeypatch):
    monkeypatch.setattr(merge, "SAME_REVISION", "true")


def take_in_another_wiki(monkeypatch):
    monkeypatch.setattr(lineage.Overlap, "refuse", lambda *_: None)


def remove_any_number_of_pages(monkeypatch):
    monkeypatch.setattr(admission, "is_much", lambda *_: False)


def date_an_undated_dump_by_its_loading(monkeypatch):
    made = Source.made.fget
    at_loading = property(
        lambda s: Span(first=s.loaded, last=s.loaded) if s.is_undated else made(s)
    )
    monkeypatch.setattr(Source, "made", at_loading)


@pytest.mark.parametrize(
    "sabotage",
    [
        let_go_of_a_missing_file,
        leave_creation_events,
        trust_an_id_alone,
        take_in_another_wiki,
        remove_any_number_of_pages,
        date_an_undated_dump_by_its_loading,
    ],
)
def test_it_is_caught(monkeypatch, sabotage):
    sabotage(monkeypatch)
    with pytest.raises(AssertionError) as caught:
        run_sequences(60)
    print(sabotage.__name__, "was caught after:", *caught.value.__notes__, caught.value, sep="\n")
