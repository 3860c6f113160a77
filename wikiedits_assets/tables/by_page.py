"""What the tables share that are made from each page's texts, read in the order of time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, Literal
from uuid import uuid4

import pyarrow as pa

from resources.settings import Settings
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_rows
from wikiedits_assets.lakehouse.schema import BIGINT, Column, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation, Result
from wikiedits_assets.lakehouse.storage import DataPath
from wikiedits_assets.parallel import WORKERS, in_processes
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import Revision, texts_of

MIN_TASK_BYTES = 24 * 2**20
"""Less text is read sooner than a process starts."""
MAX_TASK_BYTES = 256 * 2**20
WORK = "greatest(revision_size, 0) + 1000"
"""SQL for about what it costs to read a revision, in bytes of text."""

Texts = Iterator[tuple[Revision, str | None]]
Write = Callable[[Table, Iterable[pa.Table]], list[str]]
"""Stages rows as a table's files."""

_CHOSEN = Table("chosen", "The pages or revisions to read.", (Column("id", BIGINT, ""),), None)


def outdated_pages(sql: AnySession, due: Relation, stored: Relation, deep: bool) -> Relation:
    """Returns the `page_id` and `work` of the pages whose fingerprints differ, or with `deep` all.

    Both inputs have `page_id` and `fingerprint`, and `due` also has `work`.
    """
    return sql.materialize(
        """SELECT page_id, CAST(sum(work) AS BIGINT) AS work
        FROM (
            SELECT page_id, sum(balance) AS balance, sum(work) AS work
            FROM (
                SELECT page_id, fingerprint, 1 AS balance, work FROM $due
                UNION ALL
                SELECT page_id, fingerprint, -1 AS balance, 0 AS work FROM $stored
            ) AS both_tables
            GROUP BY page_id, fingerprint
        ) AS fingerprints
        GROUP BY page_id
        HAVING $deep OR bool_or(balance != 0)""",
        due=due,
        stored=stored,
        deep=deep,
    )


def read_pages(
    lake: Lakehouse,
    sql: AnySession,
    sources: Sequence[DataPath],
    pages: Relation,
    read: Callable[[Texts, Write], Result],
    models: Sequence[str] = (),
    by: Literal["page_id", "revision_id"] = "page_id",
) -> list[Result]:
    """Runs `read` on ranges of pages, on all of the engine's cores. Results are in page order.

    `sources` are a wiki's files of content, and `pages` has `page_id` and `work`. With
    `by`, it chooses single revisions. Given content `models`, the texts of any other are empty.
    """
    if not (work := sql.value("SELECT sum(work) FROM $pages", pages=pages)):
        return []
    ranges = sql.rows(
        """SELECT min(page_id), max(page_id) FROM (
            SELECT page_id, floor(sum(work) OVER (ORDER BY page_id) / $size) AS task FROM $pages
        ) AS tasks GROUP BY task ORDER BY task""",
        pages=pages,
        size=min(max(work // (4 * WORKERS) + 1, MIN_TASK_BYTES), MAX_TASK_BYTES),
    )
    folder = sql.new_folder(lake)
    chosen = sql.write(_CHOSEN, f"SELECT {by} AS id FROM $pages", folder, pages=pages)
    scratch = None if sql.is_distributed else lake.scratch
    task = _Task(lake.settings, list(sources), chosen, by, folder, scratch, read, models)
    pa.default_memory_pool().release_unused()  # The workers need what an earlier step has left.
    spans = [(first, last) for first, last in ranges]
    return sql.map(task, spans) if sql.is_distributed else list(in_processes(task, spans))


@dataclass(frozen=True)
class _Task(Generic[Result]):
    """It opens no catalog, so it can run on any machine that reaches the warehouse."""

    settings: Settings
    sources: list[DataPath]
    chosen: list[str]
    by: str
    folder: str
    scratch: Path | None
    """None for the machine's own temporary folder."""
    read: Callable[[Texts, Write], Result]
    models: Sequence[str]

    def __call__(self, page_ids: tuple[int, int]) -> Result:
        with (
            TemporaryDirectory(dir=self.scratch) as scratch,
            connect(self.settings, Path(scratch)) as connection,
        ):
            lake, sql = Lakehouse(self.settings, Path(scratch)), Session(connection)
            revisions = sql.relation(
                f"FROM $rows SEMI JOIN $chosen ON {self.by} = id "
                f"WHERE page_id BETWEEN {page_ids[0]} AND {page_ids[1]}",
                rows=sql.read_parquet(CONTENT_HISTORY.schema, self.sources, addressed=True),
                chosen=sql.read_parquet(_CHOSEN.schema, self.chosen),
            )

            def write(table: Table, batches: Iterable[pa.Table]) -> list[str]:
                return write_rows(batches, lake.storage, f"{self.folder}/{uuid4().hex}", table)

            return self.read(texts_of(lake, sql, self.sources, revisions, self.models), write)
