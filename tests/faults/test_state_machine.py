"""Random sequences of an operator's work and slips, with the lake held to a model after each."""

import os
import re
import shutil
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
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
from tests.faults.model_wiki import NAME, PARTS, Dump, ModelWiki
from tests.support.dumps import write
from tests.support.lake import everything_in, open_test_lake
from wikiedits_assets.defs.instance import open_instance
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.audit import Finding
from wikiedits_assets.tables.content_history.merge import ALL_REVISIONS
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.discovery import stored_wikis
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.tables.history.xml.draft import has_tsv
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


@dataclass(eq=False)
class Loaded:
    """A dump of pages that the lake has taken in."""

    dump: Dump
    kind: str
    scope: str
    snapshot: str
    date: datetime


class LakeMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.held = Path(tempfile.mkdtemp()), ExitStack()
        write(self.folder / "lake/wikiedits.toml", "event_retention_days = 36500")
        instance = self.held.enter_context(open_instance(self.folder / "lake"))
        self.lake = self.held.enter_context(open_test_lake(self.folder / "lake", instance))
        self.wiki, self.whole_dumps, self.wikis = ModelWiki(), [], []
        self.forget()

    def forget(self):
        self.loaded = []
        """The dumps of the present wiki, in the order of their loading."""
        self.texts = set()
        """The revisions that the content tables must hold."""
        self.history = {}
        """By snapshot, the revisions that history must hold."""
        self.secrets = set()
        """The tokens that the lake has been told are hidden."""
        self.named = set()
        """The accounts in the last whole TSV snapshot, if the lake still has that."""
        self.has_tsv = self.has_dropped = False

    def teardown(self):
        """Leaks show only after `maintain`, so every sequence ends with one."""
        with self.held:
            self.maintain()
        shutil.rmtree(self.folder)

    def change(self, changes):
        for action, *arguments in changes:
            getattr(self.wiki, action)(*arguments)

    def saved(self, dump, kind):
        return write(self.folder / f"{NAME}-{dump.made:%Y%m%d}-pages-{kind}.xml", dump.content)

    def assert_refused(self, *paths, **options):
        before, is_refused = self.lake.state(), False
        try:
            self.lake.load(*paths, **options)
        except UserError:
            is_refused = True
        assert is_refused, f"{paths[0].name} was taken in."
        assert self.lake.state() == before

    def in_order(self):
        return sorted(self.loaded, key=lambda loaded: loaded.date)

    def due(self):
        """The revisions that follow from the dumps, each read in its turn."""
        held = {}
        for loaded in self.in_order():
            if loaded.scope == "complete":
                pages = {edit.page for edit in loaded.dump.revisions if loaded.kind == "current"}
                held = {number: edit for number, edit in held.items() if edit.page in pages}
            held |= {edit.id: edit for edit in loaded.dump.revisions}
        return set(held.values())

    def load_xml(self, dump, kind, scope, is_dated=True, replaces=False):
        path, snapshot, date = self.saved(dump, f"meta-{kind}"), f"{dump.made:%Y-%m}", dump.made
        if not is_dated:
            path, date = path.rename(self.folder / "pages.xml"), self.in_order()[-1].date
            snapshot = f"{max(edit.time for edit in dump.revisions):%Y-%m}"
        # After a restore, a few pages alone may contradict the lake.
        self.lake.load(path, scope=scope, changes=True, replaces=replaces or scope == "partial")
        self.loaded = [other for other in self.loaded if other.dump != dump]
        self.loaded.append(new := Loaded(dump, kind, scope, snapshot, date))
        is_last = new is self.in_order()[-1]
        if is_last or not self.has_dropped:
            self.texts |= dump.revisions
        self.texts &= self.due()
        if kind == "history" and not self.has_tsv:
            before = self.history.get(snapshot, set()) if scope == "partial" else set()
            newest = {edit.id: edit for edit in [*before, *dump.revisions]}
            self.history[snapshot] = set(newest.values()) if is_last else set()
        self.secrets |= dump.hides

    @initialize()
    def first_load(self):
        self.load_whole([])

    @rule(changes=CHANGES)
    def load_whole(self, changes, replaces=False):
        self.change(changes)
        self.whole_dumps.append(self.wiki.xml_dump())
        self.load_xml(self.whole_dumps[-1], "history", "complete", replaces=replaces)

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

    @rule(hiding=HIDING)
    def load_undated_from_before_a_hiding(self, hiding):
        self.wiki.edit(0)
        undated = self.wiki.xml_dump(days=0)
        self.load_whole([hiding])
        self.load_xml(undated, "history", "complete", is_dated=False)

    @rule(changes=CHANGES, hidden=CHOICE)
    def load_log(self, changes, hidden):
        self.change([*changes, ("hide_in_log", hidden)])
        self.lake.load(self.saved(dump := self.wiki.log_dump(), "logging"))
        self.secrets |= set() if self.has_tsv else dump.hides

    @rule(
        changes=st.lists(HIDING, min_size=1, max_size=2),
        only_first=st.sampled_from([None, None, 1, 3]),
        hidden=st.integers(0, 2),
    )
    def load_history_tsv(self, changes, only_first, hidden):
        self.change(changes + [("hide_in_log", hidden)] * bool(self.named))
        dump, accounts = self.wiki.tsv_dump(only_first), self.wiki.log[:3]
        snapshot = f"{dump.made - timedelta(days=3):%Y-%m}"
        span, scope = ("2020-01", "partial") if only_first else ("all-time", "complete")
        path = write(self.folder / f"{snapshot}.{NAME}.{span}.tsv", dump.content)
        self.lake.load(path, scope=scope)
        self.history[snapshot], self.has_tsv = set(dump.revisions), True
        self.secrets |= dump.hides
        if not only_first:
            named = {account.shown("user") for account in accounts} - {None}
            self.secrets, self.named = self.secrets | (self.named - named), named

    @rule(cut=st.integers(20, 200))
    def load_broken(self, cut):
        dump = self.wiki.xml_dump()
        path = write(self.folder / "broken.xml", dump.content[:-cut])
        self.assert_refused(path, as_of=dump.made, scope="complete")

    @precondition(lambda self: len({edit.page for edit in self.texts}) > 13)
    @rule()
    def load_a_wiki_that_has_lost_its_pages(self):
        if sum(page.state != "alive" for page in self.wiki.pages) < 2:
            self.assert_refused(
                self.saved(self.wiki.xml_dump(self.wiki.alive()[:1]), "meta-history")
            )

    @precondition(lambda self: self.texts)
    @rule()
    def load_another_wiki_and_take_it_back(self):
        self.wikis.append(other := ModelWiki(datetime(2019, 1, 1)))
        other.now = self.wiki.now
        path = self.saved(dump := other.xml_dump(), "meta-history")
        self.wiki.now = other.now
        self.assert_refused(path, scope="complete")
        self.lake.load(path, replaces=True)
        self.lake.runner.drop(NAME, source=self.number_of(dump))
        self.history.pop(f"{dump.made:%Y-%m}", None)
        self.texts, self.has_dropped = set(), True

    @rule(lost=st.integers(1, 3), changes=CHANGES)
    def restore_from_a_backup(self, lost, changes):
        self.wiki.restore(lost)
        self.load_whole([("edit", 1, False), ("edit", 0, True), *changes])

    @precondition(lambda self: self.texts)
    @rule()
    def reinstall(self):
        self.wikis.append(self.wiki)
        self.wiki, self.whole_dumps = ModelWiki(self.wiki.now), []
        self.assert_refused(self.saved(self.wiki.xml_dump(), "meta-history"))
        self.loaded, self.named = [], set()
        self.load_whole([], replaces=True)

    @rule(changes=CHANGES)
    def replay(self, changes):
        self.change(changes)
        if events := self.wiki.events:
            # One at a time, as a recording's few events that lie months from the rest are skipped.
            for month in sorted({event["meta"]["dt"][:7] for event in events}):
                self.lake.replay([event for event in events if event["meta"]["dt"][:7] == month])
        self.secrets |= self.wiki.events_hide
        self.wiki.events, self.wiki.events_hide = [], set()

    @rule(keep=st.sampled_from([None, 1, 2]))
    def maintain(self, keep=None):
        self.lake.maintain(expire_days=0, keep_snapshots=keep)
        if keep:
            self.history = {
                month: self.history[month] for month in self.history.keys() & self.months()
            }
            self.has_dropped = True
        stored = "".join(everything_in(self.lake.home))
        assert not [token for token in self.secrets if token in stored]
        # The text of a page that a dump showed to be deleted.
        living = self.content().keys()
        gone = [edit.token("text") for edit in self.edits().values() if edit not in living]
        assert not [token for token in gone if token in stored]

    @precondition(lambda self: len(self.history) > 2)
    @rule()
    def drop_wiki(self):
        self.lake.runner.drop(NAME)
        self.forget()
        assert not stored_wikis(self.lake.house)
        self.lake.maintain(expire_days=0)
        assert not re.search(r"\dtoken", "".join(everything_in(self.lake.home)))
        self.load_whole([])

    @precondition(lambda self: len(self.loaded) > 1)
    @rule(choice=CHOICE, is_month=st.booleans())
    def drop(self, choice, is_month):
        """Never the wiki's first dump, without which the lake might hold the wiki before it."""
        first, *others = self.in_order()
        chosen = others[choice % len(others)]
        if is_month and chosen.snapshot != first.snapshot:
            self.lake.runner.drop(NAME, chosen.snapshot)
            self.loaded = [other for other in self.loaded if other.snapshot != chosen.snapshot]
            self.named = set()
        else:
            self.lake.runner.drop(NAME, source=self.number_of(chosen.dump))
            self.loaded.remove(chosen)
        self.history.pop(chosen.snapshot, None)
        self.has_tsv, self.has_dropped = has_tsv(self.lake.house, NAME), True
        self.texts &= self.due()
        assert self.content().keys() <= {e for loaded in self.loaded for e in loaded.dump.revisions}

    @precondition(lambda self: self.history and self.texts)
    @rule(choice=CHOICE)
    def rebuild(self, choice):
        self.lake.rebuild(NAME, sorted(self.history)[choice % len(self.history)])
        self.lake.run("content", NAME)

    @precondition(lambda self: self.texts)
    @rule(choice=CHOICE)
    def a_file_is_away_for_a_moment(self, choice):
        if paths := self.lake.house.open(CONTENT_HISTORY).paths():
            away = (path := Path(paths[choice % len(paths)].location)).rename(self.folder / "away")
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

    def number_of(self, dump):
        checksum, sources = (
            sha256(dump.content).hexdigest(),
            sources_of(self.lake.house, NAME).kept(),
        )
        dated = [s for s in sources if s.files[0].sha256 == checksum]
        return next(
            (s for s in dated if s.stated.first.date() == dump.made.date()), dated[-1]
        ).number

    def months(self):
        return {key.snapshot for key in history_checkpoints(self.lake.house, NAME)}

    def edits(self):
        return {(e.id, e.time): e for wiki in [*self.wikis, self.wiki] for e in wiki.ever}

    def content(self):
        query = """SELECT revision_id, revision_dt, revision_content_slots['main'].content_body,
            revision_comment, user_text, page_title FROM mediawiki_content_history_v1"""
        edits = self.edits()
        return {
            edits[number, time]: dict(zip((*PARTS, "title"), cells, strict=True))
            for number, time, *cells in self.lake.rows(query)
        }

    @invariant()
    def no_revision_has_anothers_text(self):
        for edit, stored in self.content().items():
            assert all(stored[part] in (None, edit.token(part)) for part in PARTS), stored

    @invariant()
    def no_visible_revision_is_lost(self):
        content, edits = self.content(), self.edits()
        query = """SELECT snapshot, revision_id, event_timestamp, event_comment, event_user_text
            FROM mediawiki_history WHERE event_entity = 'revision'"""
        history = {
            (snapshot, edits[number, time]): dict(zip(PARTS[1:], cells, strict=True))
            for snapshot, number, time, *cells in self.lake.rows(query)
        }
        expected = [(edit, content.get(edit)) for edit in self.texts]
        expected += [(e, history.get((s, e))) for s, held in self.history.items() for e in held]
        for edit, stored in expected:
            if edit.page.state != "suppressed":
                assert stored is not None, f"Revision {edit.id} is lost."
                for part in stored.keys() - {"title", *edit.hidden}:
                    assert stored[part] == edit.token(part)

    @invariant()
    def the_last_dumps_revisions_pass_their_check(self):
        findings = self.lake.pipeline.audit_stored("content_history", (NAME,)).findings
        assert Finding(ALL_REVISIONS, None) in findings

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
