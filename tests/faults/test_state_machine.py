"""Random sequences of an operator's work and slips, with the lake held to a model after each."""

import os
import re
import shutil
import tempfile
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from resources.errors import UserError
from tests.faults.model_wiki import NAME, PARTS, ModelWiki
from tests.support.dumps import write
from tests.support.lake import everything_in, open_test_lake
from wikiedits_assets.defs.instance import open_instance
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.discovery import stored_wikis
from wikiedits_assets.tables.revision_changes.merge import is_wanted

SEQUENCES = int(os.environ.get("SEQUENCES", 1))
CHOICE = st.integers(0, 11)
HIDING = st.tuples(st.just("hide"), CHOICE, st.sets(st.sampled_from(PARTS), min_size=1))
CHANGES = st.lists(
    st.one_of(
        HIDING,
        st.tuples(st.just("edit"), CHOICE, st.booleans()),
        st.tuples(st.just("move"), CHOICE),
        st.tuples(st.just("delete"), CHOICE, st.booleans()),
    ),
    min_size=1,
    max_size=4,
)


class LakeMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.held = Path(tempfile.mkdtemp()), ExitStack()
        write(self.folder / "lake/wikiedits.toml", "event_retention_days = 36500")
        instance = self.held.enter_context(open_instance(self.folder / "lake"))
        self.lake = self.held.enter_context(open_test_lake(self.folder / "lake", instance))
        self.wiki, self.whole_dumps = ModelWiki(), []
        self.forget()

    def forget(self):
        self.texts = set()
        """The revisions that the content tables must hold."""
        self.history, self.staged = {}, {}
        """By snapshot: the revisions that history must hold, and the XML dumps."""
        self.secrets = set()
        """The tokens that the lake has been told are hidden."""
        self.has_tsv = False

    def teardown(self):
        """Leaks show only after `maintain`, so every sequence ends with one."""
        with self.held:
            self.maintain()
        shutil.rmtree(self.folder)

    def change(self, changes):
        for action, *arguments in changes:
            getattr(self.wiki, action)(*arguments)

    def load_xml(self, dump, kind, scope):
        name = f"{NAME}-{dump.made:%Y%m%d}-pages-meta-{kind}.xml"
        self.lake.load(write(self.folder / name, dump.content), scope=scope, changes=True)
        snapshot, staged = f"{dump.made:%Y-%m}", [d for ds in self.staged.values() for d in ds]
        if all(dump.made > other.made for other in staged):
            if scope == "complete":
                kept = {r for r in self.texts if self.wiki.revisions[r].page in dump.pages}
                self.texts = kept if kind == "current" else set()
            self.texts |= dump.revisions
            if kind == "history" and not self.has_tsv:
                before = self.history.get(snapshot, set()) if scope == "partial" else set()
                self.history[snapshot] = before | dump.revisions
        self.staged.setdefault(snapshot, []).append(dump)
        self.secrets |= dump.hides

    @initialize()
    def first_load(self):
        self.load_whole([])

    @rule(changes=CHANGES)
    def load_whole(self, changes):
        self.change(changes)
        self.whole_dumps.append(self.wiki.xml_dump())
        self.load_xml(self.whole_dumps[-1], "history", "complete")

    @rule(changes=CHANGES, choice=CHOICE)
    def load_part(self, changes, choice):
        self.change(changes)
        self.load_xml(self.wiki.xml_dump([self.wiki.pick(choice)]), "history", "partial")

    @rule(changes=CHANGES)
    def load_current(self, changes):
        self.change(changes)
        self.load_xml(self.wiki.xml_dump(current_only=True), "current", "complete")

    @rule(choice=CHOICE)
    def load_older(self, choice):
        self.load_xml(self.whole_dumps[choice % len(self.whole_dumps)], "history", "complete")

    @rule(
        changes=st.lists(HIDING, min_size=1, max_size=2), only_first=st.sampled_from([None, 1, 3])
    )
    def load_history_tsv(self, changes, only_first):
        self.change(changes)
        dump = self.wiki.tsv_dump(only_first)
        snapshot = f"{dump.made - timedelta(days=3):%Y-%m}"
        span = "2020-01" if only_first else "all-time"
        self.lake.load(write(self.folder / f"{snapshot}.{NAME}.{span}.tsv", dump.content))
        self.history[snapshot], self.has_tsv = set(dump.revisions), True
        self.secrets |= dump.hides

    @rule(cut=st.integers(20, 200))
    def load_broken(self, cut):
        before, dump = self.lake.state(), self.wiki.xml_dump()
        path = write(self.folder / "broken.xml", dump.content[:-cut])
        with pytest.raises(UserError):
            self.lake.load(path, as_of=dump.made, scope="complete")
        assert self.lake.state() == before

    @rule(changes=CHANGES)
    def replay(self, changes):
        self.change(changes)
        if events := self.wiki.events:
            # One at a time, as a recording's few events that lie months from the rest are skipped.
            for month in sorted({event["meta"]["dt"][:7] for event in events}):
                self.lake.replay([event for event in events if event["meta"]["dt"][:7] == month])
        self.secrets |= self.wiki.events_hide
        self.wiki.events, self.wiki.events_hide = [], set()

    @rule()
    def maintain(self):
        self.lake.maintain(expire_days=0)
        stored = "".join(everything_in(self.lake.home))
        assert not [token for token in self.secrets if token in stored]
        # The text of a page that a dump showed to be deleted.
        living = self.lake.column("SELECT revision_id FROM mediawiki_content_history_v1")
        gone = [
            edit.token("text") for edit in self.wiki.revisions.values() if edit.id not in living
        ]
        assert not [token for token in gone if token in stored]

    @precondition(lambda self: len(self.history) > 2)
    @rule()
    def drop_wiki(self):
        self.lake.runner.drop(NAME)
        self.forget()
        assert not stored_wikis(self.lake.house)
        self.lake.maintain(expire_days=0)
        assert not re.search(r"\d\.?token", "".join(everything_in(self.lake.home)))

    @precondition(lambda self: len(self.history) > 1)
    @rule(choice=CHOICE)
    def drop_snapshot(self, choice):
        snapshot = sorted(self.history)[choice % len(self.history)]
        self.lake.runner.drop(NAME, snapshot)
        del self.history[snapshot]
        if self.staged.pop(snapshot, None):
            # What each other snapshot's last dump holds, and the newest of them has not removed.
            others = sorted(
                (max(ds, key=lambda d: d.made) for ds in self.staged.values()), key=lambda d: d.made
            )
            self.texts &= others[-1].revisions if others else set()

    @precondition(lambda self: self.history and self.texts)
    @rule(choice=CHOICE)
    def rebuild(self, choice):
        self.lake.rebuild(NAME, sorted(self.history)[choice % len(self.history)])
        self.lake.run("content", NAME)

    @precondition(lambda self: self.texts)
    @rule(choice=CHOICE)
    def a_file_is_away_for_a_moment(self, choice):
        if paths := self.lake.house.open(CONTENT_HISTORY).paths():
            away = (path := Path(paths[choice % len(paths)])).rename(self.folder / "away")
            with suppress(UserError):
                self.lake.run("content", NAME)
            away.rename(path)

    @precondition(lambda self: self.texts)
    @rule(is_emptied=st.booleans())
    def the_catalog_is_away_for_a_moment(self, is_emptied):
        saved = (catalog := self.lake.home / "catalog.db").rename(self.folder / "catalog.db")
        if is_emptied:
            catalog.touch()
        with pytest.raises(UserError, match="catalog"):
            self.lake.maintain(expire_days=0)
        saved.replace(catalog)

    @invariant()
    def no_visible_revision_is_lost(self):
        edits, pages = self.wiki.revisions, self.wiki.pages
        query = """SELECT revision_id, revision_content_slots['main'].content_body,
            revision_comment, user_text FROM mediawiki_content_history_v1"""
        content = {
            id_: dict(zip(PARTS, cells, strict=True)) for id_, *cells in self.lake.rows(query)
        }
        query = (
            "SELECT snapshot, revision_id, event_comment, event_user_text FROM mediawiki_history"
        )
        history = {
            (snapshot, id_): dict(zip(PARTS[1:], cells, strict=True))
            for snapshot, id_, *cells in self.lake.rows(query)
        }
        expected = [(id_, content.get(id_)) for id_ in self.texts]
        expected += [(id_, history.get((s, id_))) for s, ids in self.history.items() for id_ in ids]
        for id_, stored in expected:
            if pages[edits[id_].page].state != "suppressed":
                assert stored is not None, f"Revision {id_} is lost."
                for part in stored.keys() - edits[id_].hidden:
                    assert stored[part] == edits[id_].token(part)

    @invariant()
    def each_change_is_against_the_last_visible_text(self):
        query = """SELECT revision_id, text,
                if(text IS NULL, NULL, lag(text IGNORE NULLS) OVER page)
            FROM (SELECT *, revision_content_slots['main'].content_body AS text
                FROM mediawiki_content_history_v1)
            WINDOW page AS (PARTITION BY page_id ORDER BY revision_dt, revision_id)"""
        expected = self.lake.rows(query) if is_wanted(self.lake.house, NAME) else []
        query = "SELECT revision_id, passages_added[1], passages_removed[1] FROM revision_changes"
        assert sorted(self.lake.rows(query)) == sorted(expected)


def run_sequences(count):
    # Shrinking would take hours.
    options = settings(max_examples=count + 1, stateful_step_count=14, phases=[Phase.generate])
    run_state_machine_as_test(seed(12)(lambda: LakeMachine()), settings=options)


def test_nothing_visible_is_lost_and_nothing_hidden_is_left():
    run_sequences(SEQUENCES)
