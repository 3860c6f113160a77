"""A wiki's stored revisions, for the questions that are answered from their texts."""

import time
from collections.abc import Iterator
from datetime import datetime

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.query.names import Match, Row, find_names
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import (
    Revision,
    has_old_texts,
    how_to_get_old_texts,
    texts_of,
)
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.tables.namespaces.sites import titles_of
from wikiedits_assets.tables.revision_changes.merge import is_wanted


class NoSuchPageError(UserError):
    """No page has the title, or several differ from it only in case, accents or spaces."""

    def __init__(self, wiki: str, title: str, found: list[Row]) -> None:
        self.cause = f"{wiki} has no page {title!r}."
        self.nearest = {row["name"].replace("_", " "): row["page_id"] for row in found}
        hint = f" The nearest titles are {', '.join(map(repr, self.nearest))}." * bool(found)
        super().__init__(self.cause + hint)


class WikiText:
    """A wiki's rows in content_history, as they were when this was made."""

    def __init__(self, lake: Lakehouse, sql: Session, wiki: str, deadline: float | None = None):
        """Reading texts past the deadline, a time of `time.monotonic`, raises TimeoutError."""
        refuse_unknown_wiki(lake, wiki)
        self.lake, self.sql, self.wiki, self.deadline = lake, sql, wiki, deadline
        stored = lake.open(CONTENT_HISTORY)
        self.version = stored.version((wiki,))
        self._paths = stored.paths((wiki,))
        if not (has_old_texts(lake, wiki) or is_wanted(lake, wiki)):
            has = "no text of old revisions" if self._paths else "no page text"
            raise UserError(
                f"{wiki} has {has} in this lake, so it cannot be known who wrote what. "
                + how_to_get_old_texts(wiki)
            )
        self.rows = sql.read_parquet(CONTENT_HISTORY.schema, self._paths, addressed=True)

    def page_titled(self, title: str) -> int:
        """Returns the id of the one page that is meant, by the search box's rule."""
        spelt = titles_of(self.lake, self.wiki).linked_by(title) or title
        # Of two pages that are stored under one title, the one that came to it last has it.
        pages = self.sql.relation(
            """SELECT
                page_title AS name,
                arg_max(page_id, (coalesce(row_move_update_dt, '-infinity'), revision_dt))
                    AS page_id,
                count(*) AS edits
            FROM $rows GROUP BY page_title""",
            rows=self.rows,
        )
        found = find_names(self.sql, pages, [spelt], limit=3)
        best = [row for row in found if row["match"] == found[0]["match"] <= Match.SAME]
        if len(best) != 1:
            raise NoSuchPageError(self.wiki, title, found)
        return int(best[0]["page_id"])

    def of_page(self, page_id: int, at: datetime | None = None) -> Relation:
        until = f" AND (revision_dt > '{at}') IS NOT true" if at else ""
        return self.sql.relation(f"FROM $rows WHERE page_id = {page_id:d}{until}", rows=self.rows)

    def texts(self, chosen: Relation) -> Iterator[tuple[Revision, str | None]]:
        for pair in texts_of(self.lake, self.sql, self._paths, chosen):
            if self.deadline and time.monotonic() > self.deadline:
                raise TimeoutError
            yield pair
