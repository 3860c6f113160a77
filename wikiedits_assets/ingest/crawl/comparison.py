"""Compares a wiki with its stored revisions, and fetches what differs.

Revisions are listed without their text, 500 to a request, and only a text that is not stored is
fetched. Each generator gives rows for the merge, in which a later row replaces an earlier one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import pyarrow as pa

from resources.action_api import IDS_PER_REQUEST, Json
from wikiedits_assets.lakehouse.schema import BIGINT, INT, STRING
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.mediawiki.api.revisions import Fetcher
from wikiedits_assets.mediawiki.api.site_info import SiteInfo
from wikiedits_assets.mediawiki.identity import SAME_REVISION
from wikiedits_assets.mediawiki.logs.changes import LoggedChanges
from wikiedits_assets.mediawiki.logs.items import Title
from wikiedits_assets.mediawiki.namespaces import NAME_IN_TITLE, without_prefix
from wikiedits_assets.tables.content_history.checkpoint import Crawl

Place = tuple[datetime, int]
"""A revision's time and id, by which the wiki lists it."""
LAST = datetime.max, 0
LACKS_TEXT = "revision_content_is_visible AND row_content_update_dt IS NULL"
_WIDEST_GAP = 50_000
_REVERT_DEPTH = 15
"""How many revisions MediaWiki tags as reverted, at most."""


@dataclass
class Comparison:
    sql: AnySession
    stored: Relation
    """The wiki's rows of content_history."""
    fetcher: Fetcher
    reached: Place = LAST
    """The listing has covered all from here on."""
    resume: Json = field(default_factory=dict)
    """Where the listing goes on. Empty at its start and its end."""
    safe: tuple[Place, Json] | None = None
    """Where a listing of texts can go on, if the wiki stops answering."""
    whole: set[int] = field(default_factory=set)
    """Pages of which every revision came, so that any other is gone."""

    def stretch(self, text: bool, is_enough: Callable[[], bool]) -> Iterator[pa.Table]:
        """The next part of a pass over all revisions."""
        start = self.reached
        yield from self._listing(text, is_enough)
        if self.reached == Crawl.FIRST:
            yield from self.fetcher.revisions(self.fetcher.undated, text)
        yield from self._settle(start, set(), set())

    def changes(
        self, site: SiteInfo, since: datetime, last_id: int, logged: LoggedChanges
    ) -> Iterator[pa.Table]:
        """All that changed after `since`, when the highest revision id was `last_id`."""
        fetcher = self.fetcher
        yield from self._listing(False, lambda: self.reached[0] < since)
        yield from self._with_old_dates(last_id)
        wanted = logged.revisions | self._reverted(last_id) | self._textless()
        yield from fetcher.revisions(wanted - fetcher.tags.keys(), text=False)
        for user in sorted(logged.renamed):
            yield from fetcher.stubs_newest_first(garvuser=user)
        prefixes = {space.id: f"{space.name}:" if space.id else "" for space in site.namespaces}
        unseen = logged.titles - self._titles().keys()
        names = [prefixes[number] + name for number, name in unseen if number in prefixes]
        yield from fetcher.latest((), names, text=False)
        yield from self._settle(LAST, logged.titles, logged.rewritten)

    def page_rows(self) -> list[Json]:
        known = self.sql.rows(
            f"""SELECT old.revision_id, page_redirect_target
            FROM (FROM $stored SEMI JOIN $latest ON revision_id = id) AS old
            LEFT JOIN $seen AS new ON new.revision_id = old.revision_id
            WHERE page_redirect_target IS NOT NULL AND coalesce({SAME_REVISION}, true)""",
            stored=self.stored,
            latest=self.sql.ids("id", (p.get("lastrevid", 0) for p in self.fetcher.pages.values())),
            seen=self.sql.from_arrow(self.fetcher.seen(self.fetcher.tags)),
        )
        return self.fetcher.page_rows(dict(known))

    def _listing(self, text: bool, is_enough: Callable[[], bool]) -> Iterator[pa.Table]:
        listing = self.fetcher.texts_newest_first if text else self.fetcher.stubs_newest_first
        before = self.reached, self.resume
        for rows in listing(**self.resume):
            # This reply has told where the pages of the one before it redirect to.
            self.safe = before if text else None
            yield rows
            times, ids = rows.select(["revision_dt", "revision_id"]).to_pydict().values()
            self.reached = min([self.reached, *(p for p in zip(times, ids, strict=True) if p[0])])
            before = self.reached, self.fetcher.resume or {}
            if self.fetcher.resume and is_enough():
                self.resume = self.fetcher.resume
                return
        self.reached, self.resume = Crawl.FIRST, {}

    def _with_old_dates(self, last_id: int) -> Iterator[pa.Table]:
        """importDump.php logs nothing, so only their new ids give its revisions away."""
        seen = self.fetcher.tags
        top = max([last_id, *seen])
        if top - last_id - len(seen) <= _WIDEST_GAP:
            yield from self.fetcher.revisions({*range(last_id + 1, top + 1)} - seen.keys(), False)
        while True:
            ids = range(top + 1, top + 1 + IDS_PER_REQUEST)
            yield from self.fetcher.revisions(ids, text=False)
            if not any(revision_id in seen for revision_id in ids):
                return
            top = ids[-1]

    def _textless(self) -> set[int]:
        """Returns the newest stored revisions that lack their text. A pass asks for all."""
        found = self.sql.rows(
            f"""SELECT revision_id FROM $stored WHERE {LACKS_TEXT}
            ORDER BY revision_id DESC LIMIT {IDS_PER_REQUEST}""",
            stored=self.stored,
        )
        return {revision_id for (revision_id,) in found}

    def _reverted(self, last_id: int) -> set[int]:
        """The stored revisions that a new revert may have had tagged."""
        reverts = {revert for number, revert in self.fetcher.reverts.items() if number > last_id}
        schema = pa.struct({"page_id": BIGINT, "restored": STRING})
        found = self.sql.rows(
            f"""SELECT DISTINCT revision_id FROM (
                SELECT revision_id, row_number() OVER back AS depth,
                    count(*) FILTER (revision_sha1 = restored) OVER back AS matches
                FROM $stored AS stored JOIN $reverts AS reverts USING (page_id)
                WHERE revision_id <= $last_id
                WINDOW back AS (
                    PARTITION BY page_id, restored ORDER BY revision_dt DESC, revision_id DESC
                )
            ) AS recent WHERE depth <= {_REVERT_DEPTH} AND matches = 0""",
            stored=self.stored,
            reverts=self.sql.from_arrow(pa.table(pa.array(list(reverts), schema))),
            last_id=last_id,
        )
        return {revision_id for (revision_id,) in found}

    def _settle(
        self, start: Place, titles: set[Title], rewritten: set[Title]
    ) -> Iterator[pa.Table]:
        """Looks into each page that may have lost revisions, and then fetches the texts."""
        fetcher = self.fetcher
        shrunk = self._pages_of_unlisted(start)
        yield from fetcher.latest(
            (shrunk | self._pages_at(titles)) - fetcher.pages.keys(), (), False
        )
        at_title = self._titles()
        self.whole = shrunk & fetcher.pages.keys() | {
            at_title[t] for t in rewritten & at_title.keys()
        }
        for page_id in sorted(self.whole):
            yield from fetcher.whole_page(page_id, text=False)
        lacking = self.sql.rows(
            f"""SELECT revision_id FROM $stubs AS new
            ANTI JOIN (FROM $stored WHERE row_content_update_dt IS NOT NULL) AS old
                ON {SAME_REVISION}""",
            stubs=self.sql.from_arrow(fetcher.seen(fetcher.stubs)),
            stored=self.stored,
        )
        yield from fetcher.revisions(revision_id for (revision_id,) in lacking)

    def _pages_of_unlisted(self, start: Place) -> set[int]:
        found = self.sql.rows(
            f"""SELECT DISTINCT page_id FROM $stored AS old
            ANTI JOIN $seen AS new ON {SAME_REVISION}
            WHERE (revision_dt > $since OR (revision_dt = $since AND revision_id >= $first_id))
                AND (revision_dt < $until OR (revision_dt = $until AND revision_id < $end_id))""",
            stored=self.stored,
            seen=self.sql.from_arrow(self.fetcher.seen(self.fetcher.tags)),
            **dict(
                zip(("since", "first_id", "until", "end_id"), self.reached + start, strict=True)
            ),
        )
        return {page_id for (page_id,) in found}

    def _pages_at(self, titles: set[Title]) -> set[int]:
        """Stored pages at these titles, or at one that the wiki gave: each may have gone."""
        schema = pa.struct({"namespace": INT, "name": STRING})
        found = self.sql.rows(
            f"""SELECT DISTINCT page_id FROM $stored AS stored SEMI JOIN $titles AS titles
                ON page_namespace_id = namespace AND name = {NAME_IN_TITLE}""",
            stored=self.stored,
            titles=self.sql.from_arrow(pa.table(pa.array([*titles, *self._titles()], schema))),
        )
        return {page_id for (page_id,) in found}

    def _titles(self) -> dict[Title, int]:
        return {
            (page["ns"], without_prefix(page["ns"], page["title"])): page_id
            for page_id, page in self.fetcher.pages.items()
        }
