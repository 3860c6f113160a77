"""Works out the rows of link_history from pages' texts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, groupby, islice

import pyarrow as pa

from wikiedits_assets.mediawiki.titles import Title
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.mediawiki.wikitext.links import Link, LinkReader
from wikiedits_assets.tables.by_page import Texts, Write
from wikiedits_assets.tables.content_history.texts import Revision
from wikiedits_assets.tables.link_history.table import LINK_HISTORY

_BATCH_ROWS = 50_000
_Stamp = tuple[int | None, datetime | None]
_NONE: _Stamp = None, None


@dataclass(frozen=True)
class Stretches:
    """Reads one wiki's pages."""

    wiki: str
    dialect: Dialect
    has_old_texts: bool

    def __call__(self, texts: Texts, write: Write) -> list[str]:
        pages = groupby(texts, lambda pair: pair[0].page_id)
        rows = chain.from_iterable(self.of_page(revisions) for _, revisions in pages)
        batches = iter(lambda: list(islice(rows, _BATCH_ROWS)), [])
        row = pa.struct(LINK_HISTORY.schema)
        return write(LINK_HISTORY, (pa.table(pa.array(batch, row)) for batch in batches))

    def of_page(self, texts: Iterable[tuple[Revision, str | None]]) -> Iterator[tuple[object, ...]]:
        """Yields a page's rows. A revision with no text changes nothing."""
        held: dict[Link, tuple[_Stamp, _Stamp]] = {}
        reader, before = None, None
        for revision, text in texts:
            page = self.wiki, revision.page_id
            if text is not None:
                title = Title(revision.page_namespace_id or 0, revision.page_title or "")
                reader = reader or LinkReader(self.dialect, title)
                gained, lost = reader.changes(text)
                now = revision.revision_id, revision.revision_dt
                for link in lost:
                    added, seen = held.pop(link)
                    yield page + link + added + now + seen
                held |= dict.fromkeys(
                    gained, (now if self._follows(revision, before) else _NONE, now)
                )
            if text is not None or not revision.revision_content_is_visible:
                before = revision
        for link, (added, seen) in held.items():
            yield page + link + added + _NONE + seen

    def _follows(self, revision: Revision, before: Revision | None) -> bool:
        """Says whether what is new in a text can be credited to its revision."""
        if before is None:
            return self.has_old_texts and not revision.revision_parent_id
        return self.has_old_texts or revision.revision_parent_id == before.revision_id
