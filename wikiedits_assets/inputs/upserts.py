"""Drafts of the narrow tables that a wiki's API or log fills, a row for each key."""

from collections.abc import Iterable
from uuid import uuid4

import pyarrow as pa

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_parquet
from wikiedits_assets.lakehouse.schema import STRING, Column
from wikiedits_assets.lakehouse.session import Relation

WIKI = Column("wiki_db", STRING, "The wiki's name in this lake.")
_MAX_FILES = 32


def spooled(lake: Lakehouse, pieces: Iterable[pa.Table], row_group_bytes: int = 2**24) -> list[str]:
    """Scratch files, so that memory does not grow with the rows."""
    return write_parquet(
        pieces,
        lake.storage,
        f"{lake.new_folder()}/{uuid4().hex}",
        row_group_bytes=row_group_bytes,
        row_groups_per_file=8,
        repetitive=(),
        with_bounds=(),
    )


def upsert(sql: Session, draft: Draft, rows: Relation, outdated: str = "false") -> None:
    """Stored rows for which the SQL `outdated` holds go, unless `rows` has them.

    Any change but an insert rewrites the partition, so that nothing replaced stays on disk.
    """
    table, folder = draft.stored.table, draft.stored.lake.scratch
    (key,), columns = table.key, ", ".join(name for name in table.schema.names if name != WIKI.name)
    stored = sql.read_parquet(table.schema, draft.paths)
    given = {"rows": rows, "stored": stored, "wiki": draft.partition[0]}
    given["news"] = sql.materialize(
        f"""SELECT DISTINCT ON ({key}) {columns} FROM $rows
        EXCEPT SELECT {columns} FROM $stored SEMI JOIN $rows USING ({key})""",
        **given,
    )
    leaves = f"""{key} IN (SELECT {key} FROM $news)
        OR (({outdated}) AND {key} NOT IN (SELECT {key} FROM $rows))"""
    new = "SELECT $wiki AS wiki_db, * FROM $news"
    if len(draft.paths) > _MAX_FILES or sql.value(
        f"SELECT count(*) FROM $stored WHERE {leaves}", **given
    ):
        everything = f"{new} UNION ALL BY NAME FROM $stored WHERE NOT ({leaves}) ORDER BY {key}"
        draft.replace_all(sql.write(table, everything, folder, **given))
    else:
        draft.added += sql.write(table, f"{new} ORDER BY {key}", folder, **given)
    draft.checkpoint = draft.checkpoint or "{}"
