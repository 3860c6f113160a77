"""Who wrote each part of a page, worked out from its stored revisions."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa

from resources.errors import UserError
from wikiedits_assets.lakehouse.schema import BIGINT, STRING, TIMESTAMP
from wikiedits_assets.mediawiki.text.authorship import Authorship, Run
from wikiedits_assets.mediawiki.wikitext.plain_text import plain_text_of_revisions
from wikiedits_assets.notices import counted
from wikiedits_assets.query.wiki_text import WikiText
from wikiedits_assets.tables.content_history.texts import Revision, how_to_get_old_texts
from wikiedits_assets.tables.namespaces.sites import dialect_of

_RUNS = pa.schema(
    {"text": STRING, "revision_id": BIGINT, "user_text": STRING, "revision_dt": TIMESTAMP}
)


class Author(NamedTuple):
    user_text: str | None
    """None for all whose names are hidden."""
    words: int
    percent: float
    revisions: int
    """Those of which any word stands."""
    latest: datetime | None


@dataclass(frozen=True)
class Blame:
    shown: Revision
    runs: list[Run]
    revisions: dict[int, Revision]
    """Those that wrote the runs."""
    notes: list[str]

    @property
    def words(self) -> int:
        return sum(run.words for run in self.runs)

    def authors(self) -> list[Author]:
        """Those with most words first."""
        by_name, total = defaultdict(list), self.words
        for run in filter(lambda run: run.words, self.runs):
            by_name[self.revisions[run.revision_id].user_text].append(run)
        authors = []
        for name, runs in by_name.items():
            words, ids = sum(run.words for run in runs), {run.revision_id for run in runs}
            latest = max(filter(None, (self.revisions[n].revision_dt for n in ids)), default=None)
            authors.append(Author(name, words, 100 * words / total, len(ids), latest))
        return sorted(authors, key=lambda author: -author.words)

    def rows(self) -> pa.Table:
        rows = [self.revisions[run.revision_id]._asdict() | {"text": run.text} for run in self.runs]
        return pa.Table.from_pylist(rows, _RUNS)


def blame(wiki: WikiText, page_id: int, at: datetime | None = None, prose: bool = False) -> Blame:
    """Credits the page's wikitext, or with `prose` its plain text.

    It keeps no list of the revisions, as a page may have millions.
    """
    read = plain_text_of_revisions(dialect_of(wiki.lake, wiki.wiki)) if prose else str
    page, stored = Authorship(), wiki.of_page(page_id, at)
    shown, text, with_text, hidden, stubs = None, None, 0, 0, 0
    for shown, text in wiki.texts(stored):
        if text is not None:
            page.add(shown.revision_id, read(text))
            with_text += 1
        elif shown.revision_content_is_visible:
            stubs += 1
        else:
            hidden += 1
    if not shown:
        raise UserError(_why_no_revision(wiki, page_id))
    if text is None:
        why = "not in the lake" if shown.revision_content_is_visible else "hidden"
        raise UserError(f"The text of revision {shown.revision_id} is {why}. Choose another time.")
    absent = wiki.sql.value(
        """SELECT count(DISTINCT revision_parent_id) FROM $page AS child
        ANTI JOIN $page AS parent ON parent.revision_id = child.revision_parent_id""",
        page=stored,
    )
    if (absent or stubs) and with_text == 1:
        raise UserError(
            "The lake lacks this page's earlier texts, so it cannot be known who wrote what. "
            + how_to_get_old_texts(wiki.wiki)
        )
    notes = []
    if hidden + stubs:
        notes.append(f"The text of {counted(hidden + stubs, 'revision')} is hidden or absent.")
    if absent:
        notes.append(f"The lake lacks at least {counted(absent, 'revision')} of this page.")
    if notes:
        notes.append("Words first written there are credited to the next revision that has text.")
    runs = page.runs()
    rows = wiki.sql.rows(
        f"SELECT {', '.join(Revision._fields)} FROM $page SEMI JOIN $ids USING (revision_id)",
        page=stored,
        ids=wiki.sql.ids("revision_id", {run.revision_id for run in runs}),
    )
    return Blame(shown, runs, {r.revision_id: r for r in map(Revision._make, rows)}, notes)


def _why_no_revision(wiki: WikiText, page_id: int) -> str:
    first = wiki.sql.value("SELECT min(revision_dt) FROM $rows", rows=wiki.of_page(page_id))
    if first:
        return f"The page did not exist then. Its first revision is of {first:%Y-%m-%dT%H:%M:%SZ}."
    return f"{wiki.wiki} has no text of a page with id {page_id}. It may have been deleted."
