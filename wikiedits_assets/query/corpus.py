"""Writes a wiki's articles as plain text, in the form of the usual Wikipedia data sets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, BinaryIO, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from resources.errors import UserError
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, INT, STRING, STRINGS, TIMESTAMP, Column, Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import DataPath
from wikiedits_assets.mediawiki.wikitext.dialect import Dialect
from wikiedits_assets.mediawiki.wikitext.markup import WIKITEXT_MODELS
from wikiedits_assets.mediawiki.wikitext.plain_text import plain_text, sections
from wikiedits_assets.mediawiki.wikitext.redirects import split_redirect
from wikiedits_assets.tables.by_page import WORK, Texts, Write, read_pages
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import has_old_texts, how_to_get_old_texts
from wikiedits_assets.tables.discovery import refuse_unknown_wiki
from wikiedits_assets.tables.namespaces.sites import dialect_of, namespaces_of

_OF_PAGE = {"id": STRING, "url": STRING, "title": STRING, "text": STRING}
_OF_SECTION = {"section": INT, "headings": STRINGS}
_OF_REVISION = {"revision_id": BIGINT, "revision_dt": TIMESTAMP}
_BATCH_CHARACTERS = 4 * 2**20


class Written(NamedTuple):
    pages: int
    without_text: int
    """The pages that were left out, as their text is hidden or not in the lake."""


def write_corpus(
    lake: Lakehouse,
    sql: Session,
    wiki: str,
    file: BinaryIO,
    as_parquet: bool,
    at: datetime | None = None,
    namespaces: Sequence[int] = (),
    by_section: bool = False,
) -> Written:
    """Writes Parquet or JSON Lines, in the order of page ids. By default it takes all articles."""
    refuse_unknown_wiki(lake, wiki)
    if not (paths := lake.open(CONTENT_HISTORY if at else CONTENT_CURRENT).paths((wiki,))):
        raise UserError(
            f"{wiki} has no page text in this lake. Load an XML dump, or run "
            f"wikiedits build {wiki} --current-only."
        )
    if at and not has_old_texts(lake, wiki):
        raise UserError(f"--at needs the text of old revisions. {how_to_get_old_texts(wiki)}")
    namespaces = namespaces or [s.id for s in namespaces_of(lake, wiki) if s.is_content] or [0]
    reader = _Articles(dialect_of(lake, wiki), by_section)
    chosen = _revisions(sql, paths, at, namespaces)
    done = read_pages(lake, sql, paths, chosen, reader, WIKITEXT_MODELS, by="revision_id")
    written = Written(sum(n.pages for _, n in done), sum(n.without_text for _, n in done))
    if not written.pages:
        raise UserError(
            f"{wiki} has no page with text in namespace {' or '.join(map(str, namespaces))}"
            + (f" at {at:%Y-%m-%d %H:%M} UTC." if at else ".")
        )
    parts = (pq.ParquetFile(path) for files, _ in done for path in files)
    groups = (part.read_row_group(n) for part in parts for n in range(part.num_row_groups))
    if as_parquet:
        schema = reader.table.schema
        with pq.ParquetWriter(
            file, pa.schema(f.remove_metadata() for f in schema), compression="zstd"
        ) as writer:
            for rows in groups:
                writer.write_table(rows.cast(writer.schema))
    else:
        for rows in groups:
            file.write(msgspec.json.Encoder().encode_lines(rows.to_pylist()))
    return written


def _revisions(
    sql: Session, paths: Sequence[DataPath], at: datetime | None, namespaces: Sequence[int]
) -> Relation:
    """Chooses each page's revision. The stored redirect is today's, so it fits only the last."""
    return sql.materialize(
        f"""SELECT page_id, newest.revision_id, newest.work FROM (
            SELECT page_id, arg_max(
                {{revision_id: revision_id, work: {WORK}}},
                (coalesce(revision_dt, '-infinity'), revision_id)
            ) FILTER (is_due) AS newest
            FROM (SELECT *, $at::TIMESTAMP IS NULL OR revision_dt <= $at AS is_due FROM $rows)
            WHERE list_contains($namespaces, page_namespace_id)
            GROUP BY page_id
            HAVING bool_or(is_due) AND NOT bool_and(is_due AND page_redirect_target IS NOT NULL)
        )""",
        rows=sql.read_parquet(CONTENT_HISTORY.schema, paths),
        at=at,
        namespaces=list(namespaces),
    )


@dataclass(frozen=True)
class _Articles:
    """Turns some pages into files of rows, in a worker."""

    dialect: Dialect
    by_section: bool

    @property
    def table(self) -> Table:
        types = _OF_PAGE | (_OF_SECTION if self.by_section else {}) | _OF_REVISION
        columns = tuple(Column(name, kind, "") for name, kind in types.items())
        return Table("corpus", "", columns, None, large_column="text", varied=tuple(_OF_PAGE))

    def __call__(self, texts: Texts, write: Write) -> tuple[list[str], Written]:
        pages = without_text = 0

        def rows() -> Iterator[dict[str, Any]]:
            nonlocal pages, without_text
            for revision, text in texts:
                without_text += text is None
                if text and not split_redirect(text)[0] and (parts := self._parts(text)):
                    pages += 1
                    page = {
                        "id": str(revision.page_id),
                        "url": self.dialect.site.url_of(revision.page_title),
                        "title": revision.page_title.replace("_", " "),
                        "revision_id": revision.revision_id,
                        "revision_dt": revision.revision_dt,
                    }
                    yield from (page | part for part in parts)

        return write(self.table, self._batches(rows())), Written(pages, without_text)

    def _parts(self, text: str) -> list[dict[str, Any]]:
        if not self.by_section:
            return [{"text": plain}] if (plain := plain_text(text, self.dialect)) else []
        found = enumerate(sections(text, self.dialect))
        return [{"section": number, **section._asdict()} for number, section in found]

    def _batches(self, rows: Iterable[dict[str, Any]]) -> Iterator[pa.Table]:
        held, size, schema = [], 0, self.table.schema
        for row in rows:
            held.append(row)
            if (size := size + 200 + len(row["text"])) > _BATCH_CHARACTERS:
                yield pa.Table.from_pylist(held, schema)
                held, size = [], 0
        yield pa.Table.from_pylist(held, schema)
