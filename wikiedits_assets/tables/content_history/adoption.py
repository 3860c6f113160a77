"""Writes a dump's text once: as staged files that content_history can take as they are.

They have the table's packing and columns, beside the few that only staged revisions have. A merge
adopts a file if it would insert each of its rows unchanged, as at a wiki's first load.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import count
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.parquet import FILE_BYTES, Packing, row_groups, write_rows
from wikiedits_assets.lakehouse.schema import TIMESTAMP
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import AnyPath, Storage, data_path
from wikiedits_assets.parallel import WORKERS, in_threads
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, NARROW_COLUMNS

_ADOPTABLE = f"""
    SELECT file._file, count(*) FROM (
        SELECT *, page_id >= lag(page_id, 1, page_id) OVER (PARTITION BY _file ORDER BY _pos)
            AS is_in_order
        FROM (SELECT {", ".join(NARROW_COLUMNS)}, _file, _pos FROM $rows)
    ) AS file
    LEFT JOIN $changes AS new ON new._file = file._file + $first AND new._pos = file._pos
    GROUP BY file._file
    HAVING bool_and(is_in_order AND new.change IS NOT DISTINCT FROM 'insert'
        AND {" AND ".join(f"new.{n} IS NOT DISTINCT FROM file.{n}" for n in NARROW_COLUMNS)})"""


def write_adoptable(
    revisions: Iterable[pa.Table], storage: Storage, stem: str, wiki: str, date: datetime | None
) -> list[str]:
    """Writes staged revisions, in order. `date` is that of their source, if it is known yet."""

    def write(job: tuple[int, tuple[Packing, list[pa.Table]]]) -> list[str]:
        number, (packing, tables) = job
        groups = (
            _with_dates(rows, wiki, date) for rows in row_groups(tables, packing.row_group_bytes)
        )
        return write_rows(groups, storage, f"{stem}-{number:07}", CONTENT_HISTORY, packing)

    jobs = zip(count(), _by_file(revisions))
    return [path for paths in in_threads(write, jobs, max(2, WORKERS // 2), 0) for path in paths]


def adopt_files(
    sql: AnySession, draft: Draft, changes: Relation, sources: Sequence[AnyPath], first: int
) -> tuple[list[str], int, Relation]:
    """Links the files that `changes` inserts whole. Returns the links, their rows, and the rest.

    `sources` are the given files, which `changes` numbers from `first`.
    """
    storage, names = draft.stored.storage, {*CONTENT_HISTORY.schema.names}
    # Redaction, for one, writes a file again without the table's own columns.
    numbers = [
        number
        for number, path in enumerate(sources)
        if names <= {*storage.footer(path).schema.to_arrow_schema().names}
    ]
    if not numbers:
        return [], 0, changes
    rows = sql.relation(
        f"SELECT * REPLACE ({numbers}[_file + 1] AS _file) FROM $rows",
        rows=sql.read_parquet(CONTENT_HISTORY.schema, [sources[n] for n in numbers], True),
    )
    if not (whole := dict(sql.rows(_ADOPTABLE, rows=rows, changes=changes, first=first))):
        return [], 0, changes
    draft.stored.refresh(draft.stored.lake.open_for_writing(CONTENT_HISTORY).iceberg)
    links = [draft.location_of(f"{uuid4().hex}.parquet") for _ in whole]
    for number, link in zip(whole, links, strict=True):
        storage.link(data_path(sources[number]).location, link)
    adopted = sql.ids("_file", (number + first for number in whole))
    rest = sql.relation(
        "FROM $changes ANTI JOIN $adopted USING (_file)", changes=changes, adopted=adopted
    )
    return links, sum(whole.values()), rest


def _by_file(revisions: Iterable[pa.Table]) -> Iterator[tuple[Packing, list[pa.Table]]]:
    """Yields a file's worth of revisions at a time, with the packing that suits all so far."""
    held, rows, pages, size, written = list[pa.Table](), 0, 0, 0, 0
    for table in revisions:
        held.append(table)
        rows, size = rows + len(table), size + table.get_total_buffer_size()
        pages += pc.count_distinct(table["page_id"]).as_py()
        if size - written > FILE_BYTES:
            yield Packing.of(rows, pages, size), held
            held, written = [], size
    yield Packing.of(rows, pages, size), held


def _with_dates(rows: pa.Table, wiki: str, date: datetime | None) -> pa.Table:
    dates = pa.repeat(pa.scalar(date, TIMESTAMP), len(rows))
    added = {
        "wiki_id": pa.repeat(wiki, len(rows)),
        "row_content_update_dt": pc.if_else(rows["revision_has_text"], dates, None),
        "row_visibility_update_dt": dates,
        "row_move_update_dt": dates,
    }
    cells = dict(zip(rows.column_names, rows.columns, strict=True)) | added
    return pa.table(dict.fromkeys(CONTENT_HISTORY.schema.names) | cells)
