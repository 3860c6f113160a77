"""Works out the rows of revision_changes from pages' texts."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import pyarrow as pa

from wikiedits_assets.mediawiki.text.authorship import Authorship
from wikiedits_assets.mediawiki.text.changes import change_of
from wikiedits_assets.tables.by_page import Texts, Write
from wikiedits_assets.tables.revision_changes.table import REVISION_CHANGES

CREDITS = pa.schema(
    map(REVISION_CHANGES.schema.field, ("revision_id", "words_new", "words_surviving"))
)
_BATCH_BYTES = 4 * 2**20

Row = dict[str, Any]


def compute_changes(wiki: str, texts: Texts, write: Write) -> tuple[list[str], list[str]]:
    """Returns the files of the pages' rows, and those of their CREDITS."""
    credited: list[Row] = []
    rows = write(REVISION_CHANGES, _batches(_rows(wiki, texts, credited)))
    return rows, write(REVISION_CHANGES, [pa.Table.from_pylist(credited, CREDITS)])


def _rows(wiki: str, revisions: Texts, credited: list[Row]) -> Iterator[Row]:
    """Adds to `credited` as each page ends, so that no page's passages are all held at once."""
    for _, of_page in groupby(revisions, lambda pair: pair[0].page_id):
        page, compared = Authorship(), list[int]()
        for revision, text in of_page:
            row = revision._asdict() | {"wiki_id": wiki}
            if text is not None:
                row |= change_of(page.add(revision.revision_id, text))._asdict()
                row["word_count"] = page.word_count()
                row["base_revision_id"] = compared[-1] if compared else None
                compared.append(revision.revision_id)
            yield row
        new, surviving = page.new_words(), page.surviving_words()
        credited += (
            {"revision_id": each, "words_new": new[each], "words_surviving": surviving[each]}
            for each in compared
        )


def _batches(rows: Iterable[Row]) -> Iterator[pa.Table]:
    held, size = [], 0
    for row in rows:
        held.append(row)
        passages = (*row.get("passages_added", ()), *row.get("passages_removed", ()))
        if (size := size + 1000 + sum(map(len, passages))) > _BATCH_BYTES:
            yield pa.Table.from_pylist(held, REVISION_CHANGES.schema)
            held, size = [], 0
    yield pa.Table.from_pylist(held, REVISION_CHANGES.schema)
