"""When a word or phrase was added to a wiki's pages and removed from them, and by whom."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, groupby
from typing import NamedTuple

import pyarrow as pa

from resources.errors import UserError
from wikiedits_assets.ingest.plan import is_fresh
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, STRING, TIMESTAMP
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.text.words import Line, any_case, is_word, phrase_counter
from wikiedits_assets.query.wiki_text import WikiText
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import Revision, has_old_texts
from wikiedits_assets.tables.revision_changes.declaration import DECLARATION

MAX_CHARACTERS = 300
_QUOTATION_MARKS = '"“”„«»「」'
_ROWS = pa.schema(
    {
        "revision_dt": TIMESTAMP,
        "page_title": STRING,
        "user_text": STRING,
        **dict.fromkeys(("page_id", "revision_id", "times_before", "times_after"), BIGINT),
        "wiki_db": STRING,
    }
)


class Event(NamedTuple):
    """An edit that changed how many times its page has the phrase."""

    revision: Revision
    before: int
    after: int


class Tally(NamedTuple):
    user_text: str | None
    added: int
    removed: int


@dataclass(frozen=True)
class Search:
    events: list[Event]
    """Oldest first."""
    until: datetime
    """The time of the wiki's last stored edit."""

    def pages_by_day(self) -> dict[str, int]:
        """How many pages held it at the end of each day on which that changed, and of the last."""
        steps = Counter[str]()
        for revision, before, after in self.events:
            steps[f"{revision.revision_dt:%Y-%m-%d}"] += bool(after) - bool(before)
        steps[f"{self.until:%Y-%m-%d}"] += 0
        return dict(zip(steps, accumulate(steps.values()), strict=True))

    def pages_ever(self) -> int:
        return len({event.revision.page_id for event in self.events})

    def editors(self) -> list[Tally]:
        """By their edits that added it and removed it, the busiest first."""
        added = Counter(e.revision.user_text for e in self.events if e.after > e.before)
        removed = Counter(e.revision.user_text for e in self.events if e.after < e.before)
        busiest = (added + removed).most_common()
        return [Tally(name, added[name], removed[name]) for name, _ in busiest]

    def rows(self, wiki: str) -> pa.Table:
        rows = [
            revision._asdict() | {"times_before": before, "times_after": after, "wiki_db": wiki}
            for revision, before, after in self.events
        ]
        return pa.Table.from_pylist(rows, _ROWS)


def wikis_with_text(lake: Lakehouse) -> list[str]:
    stored = sorted(wiki for (wiki,) in lake.open(CONTENT_HISTORY).checkpoints())
    return [wiki for wiki in stored if has_old_texts(lake, wiki)]


def unquoted(typed: str) -> str:
    """Returns the text less one pair of quotation marks around it."""
    text = typed.strip()
    is_quoted = len(text) > 2 and text[0] in _QUOTATION_MARKS and text[-1] in _QUOTATION_MARKS
    return text[1:-1].strip() if is_quoted else text


def search(wiki: WikiText, phrase: str) -> Search:
    """Counts in whole texts, since a phrase can come about by an edit to one of its words."""
    if len(phrase) > MAX_CHARACTERS:
        raise UserError(f"Search for at most {MAX_CHARACTERS} characters.")
    if not (words := list(filter(is_word, Line(phrase).tokens))):
        raise UserError("Search for at least one letter or digit.")
    count, events = phrase_counter(phrase), []
    texts = wiki.texts(_candidates(wiki, max(words, key=len)))
    for _, of_page in groupby(texts, lambda pair: pair[0].page_id):
        before = 0
        for revision, text in of_page:
            if text is not None and revision.revision_dt and (after := count(text)) != before:
                events.append(Event(revision, before, after))
                before = after
    events.sort(key=lambda event: (event.revision.revision_dt, event.revision.revision_id))
    return Search(events, wiki.sql.value("SELECT max(revision_dt) FROM $rows", rows=wiki.rows))


def _candidates(wiki: WikiText, word: str) -> Relation:
    """Returns the revisions of the pages that ever had the word."""
    lake, sql, table = wiki.lake, wiki.sql, DECLARATION.table
    rows, text = wiki.rows, "revision_content_slots['main'].content_body"
    # Every word was once added, and what edits added is far less to read.
    if DECLARATION.is_wanted(lake, wiki.wiki) and is_fresh(lake, DECLARATION, (wiki.wiki,)):
        rows = sql.read_parquet(table.schema, lake.open(table).paths((wiki.wiki,)))
        text = "array_to_string(passages_added, ' ')"
    pages = sql.materialize(
        f"SELECT DISTINCT page_id FROM $rows WHERE regexp_matches({text}, $word)",
        rows=rows,
        word=any_case(word),
    )
    return sql.relation("FROM $rows SEMI JOIN $pages USING (page_id)", rows=wiki.rows, pages=pages)
