"""A worker's task: the rows of some pages, worked out from their texts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import pyarrow as pa

from resources.settings import Settings
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_rows
from wikiedits_assets.lakehouse.schema import BIGINT, Column, Table
from wikiedits_assets.lakehouse.storage import DataPath
from wikiedits_assets.mediawiki.text.authorship import Authorship
from wikiedits_assets.mediawiki.text.changes import change_of
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import Revision, texts_of
from wikiedits_assets.tables.revision_changes.table import REVISION_CHANGES

PAGES = Table("pages", "The pages to work out.", (Column("page_id", BIGINT, ""),), None)
CREDITS = pa.schema(
    map(REVISION_CHANGES.schema.field, ("revision_id", "words_new", "words_surviving"))
)
_BATCH_BYTES = 4 * 2**20

Row = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """It opens no catalog, so it can run on any machine that reaches the warehouse."""

    settings: Settings
    wiki: str
    sources: list[DataPath]
    page_files: list[str]
    folder: str
    scratch: Path | None
    """None for the machine's own temporary folder."""

    def __call__(self, page_ids: tuple[int, int]) -> tuple[list[str], list[str]]:
        """For the pages in this range: the files of their rows, and those of their CREDITS."""
        with (
            TemporaryDirectory(dir=self.scratch) as scratch,
            connect(self.settings, Path(scratch)) as connection,
        ):
            lake, sql = Lakehouse(self.settings, Path(scratch)), Session(connection)
            chosen = sql.relation(
                "FROM $rows SEMI JOIN $pages USING (page_id) "
                f"WHERE page_id BETWEEN {page_ids[0]} AND {page_ids[1]}",
                rows=sql.read_parquet(CONTENT_HISTORY.schema, self.sources, addressed=True),
                pages=sql.read_parquet(PAGES.schema, self.page_files),
            )

            def write(batches: Iterable[pa.Table]) -> list[str]:
                stem = f"{self.folder}/{uuid4().hex}"
                return write_rows(batches, lake.storage, stem, REVISION_CHANGES)

            credited: list[Row] = []
            rows = _rows(self.wiki, texts_of(lake, sql, self.sources, chosen), credited)
            return write(_batches(rows)), write([pa.Table.from_pylist(credited, CREDITS)])


def _rows(
    wiki: str, revisions: Iterable[tuple[Revision, str | None]], credited: list[Row]
) -> Iterator[Row]:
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
