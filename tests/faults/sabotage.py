"""The state machine notices when a safeguard is taken out. `make faults` runs this."""

from dataclasses import replace

import pytest

from tests.faults.test_state_machine import run_sequences
from wikiedits_assets.redaction import ledger
from wikiedits_assets.tables.content_history import repair
from wikiedits_assets.tables.discovery import declarations


def let_go_of_a_missing_file(monkeypatch):
    monkeypatch.setattr(repair, "_restore", lambda *_: None)


def leave_creation_events(monkeypatch):
    history = declarations()["history"]
    without = replace(history, redactable=replace(history.redactable, also=None))
    monkeypatch.setitem(declarations(), "history", without)


def consult_only_the_newest_snapshot(monkeypatch):
    sources, update = ledger._sources, ledger._update

    def newest_only(sql, wiki, history, *others):
        newest = max(history.values(), default=None)
        return sources(sql, wiki, {p: at for p, at in history.items() if at == newest}, *others)

    monkeypatch.setattr(ledger, "_sources", newest_only)
    monkeypatch.setattr(
        ledger, "_update", lambda *given, **options: update(*given, **options | {"saves": False})
    )


@pytest.mark.parametrize(
    "sabotage", [let_go_of_a_missing_file, leave_creation_events, consult_only_the_newest_snapshot]
)
def test_it_is_caught(monkeypatch, sabotage):
    sabotage(monkeypatch)
    with pytest.raises(AssertionError) as caught:
        run_sequences(60)
    print(sabotage.__name__, "was caught after:", *caught.value.__notes__, caught.value, sep="\n")
