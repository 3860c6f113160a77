"""A wiki's stored revisions, for the questions that are answered from their texts."""

import time
from collections.abc import Iterator
from datetime import datetime

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import (
    Revision,
    has_old_texts,
    how_to_get_old_texts,
    texts_of,
)
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.tables.revision_changes.merge import is_wanted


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
        """As on the wiki, spaces are underscores and a first letter may be in lower case."""
        typed = "_".join(title.replace("_", " ").split())
        prefix, colon, rest = typed.partition(":")
        spellings = [typed, _capital(typed), _capital(prefix) + colon + _capital(rest)]
        found = self.sql.rows(
            """SELECT page_id FROM $rows WHERE page_title IN ($a, $b, $c)
            ORDER BY page_title != $a, page_title != $b, row_move_update_dt DESC, revision_dt DESC
            LIMIT 1""",
            rows=self.rows,
            **dict(zip("abc", spellings, strict=True)),
        )
        if found:
            return int(found[0][0])
        nearest = self.sql.rows(
            """SELECT replace(page_title, '_', ' ') FROM (SELECT DISTINCT page_title FROM $rows)
            ORDER BY jaro_winkler_similarity(lower(page_title), lower($typed)) DESC, 1 LIMIT 3""",
            rows=self.rows,
            typed=typed,
        )
        hint = ", ".join(repr(title) for (title,) in nearest) or "none"
        raise UserError(f"{self.wiki} has no page {title!r}. The nearest titles are {hint}.")

    def of_page(self, page_id: int, at: datetime | None = None) -> Relation:
        until = f" AND (revision_dt > '{at}') IS NOT true" if at else ""
        return self.sql.relation(f"FROM $rows WHERE page_id = {page_id:d}{until}", rows=self.rows)

    def texts(self, chosen: Relation) -> Iterator[tuple[Revision, str | None]]:
        for pair in texts_of(self.lake, self.sql, self._paths, chosen):
            if self.deadline and time.monotonic() > self.deadline:
                raise TimeoutError
            yield pair


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
