"""Drafts of the narrow tables that a wiki's API or log fills, a row for each key."""

from collections.abc import Iterable
from typing import Self
from uuid import uuid4

import pyarrow as pa
from pydantic import BaseModel

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_parquet
from wikiedits_assets.lakehouse.schema import STRING, Column, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation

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


class LineageCheckpoint(BaseModel):
    lineage: int = 0
    """That of the sources that gave the rows, which say nothing of any other."""

    @classmethod
    def of(cls, draft: Draft) -> Self:
        return cls.model_validate_json(draft.checkpoint or "{}")

    def save_in(self, draft: Draft) -> None:
        draft.checkpoint = self.model_dump_json(exclude_defaults=True)


def lineage_draft(lake: Lakehouse, table: Table, wiki: str, lineage: int) -> Draft:
    """Returns a draft of the wiki's rows. It starts empty if they are of another lineage."""
    draft = Draft(lake.open(table), (wiki,))
    if LineageCheckpoint.of(draft).lineage != lineage:
        draft.clear()
    if draft.checkpoint is None:
        LineageCheckpoint(lineage=lineage).save_in(draft)
    return draft


def lineage_rows(
    lake: Lakehouse, sql: AnySession, table: Table, wiki: str, lineage: int
) -> Relation:
    return sql.read_parquet(table.schema, lineage_draft(lake, table, wiki, lineage).paths)


def once_each(sql: Session, schema: pa.Schema, paths: list[str], key: str) -> Relation:
    """Returns the last row with each key. Only keys are sorted, so wide rows take no memory."""
    rows = sql.read_parquet(schema, paths, addressed=True)
    repeats = sql.materialize(
        f"""SELECT _file, _pos FROM $rows
        QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY _file DESC, _pos DESC) > 1""",
        rows=rows,
    )
    query = "SELECT * EXCLUDE (_file, _pos) FROM $rows ANTI JOIN $repeats USING (_file, _pos)"
    return sql.relation(query, rows=rows, repeats=repeats)


def upsert(sql: Session, draft: Draft, rows: Relation, outdated: str = "false") -> None:
    """Puts `rows`, which have a key each, in place of the stored ones with their keys.

    Other stored rows go if the SQL `outdated` holds for them. Any change but an insert rewrites
    the partition, so that nothing replaced stays on disk.
    """
    table, folder = draft.stored.table, draft.stored.lake.scratch
    (key,), columns = table.key, ", ".join(name for name in table.schema.names if name != WIKI.name)
    stored = sql.read_parquet(table.schema, draft.paths)
    given = {"rows": rows, "stored": stored, "wiki": draft.partition[0]}
    fingerprints = f"SELECT {key}, md5_number([{_as_text(table)}]::VARCHAR) AS fingerprint"
    given["same"] = sql.materialize(
        f"""SELECT {key} FROM ({fingerprints} FROM $rows SEMI JOIN $stored USING ({key}))
        SEMI JOIN ({fingerprints} FROM $stored SEMI JOIN $rows USING ({key}))
            USING ({key}, fingerprint)""",
        **given,
    )
    given["leaving"] = sql.materialize(
        f"""SELECT {key} FROM $stored ANTI JOIN $same USING ({key})
        WHERE {key} IN (SELECT {key} FROM $rows) OR ({outdated})""",
        **given,
    )
    query = f"SELECT $wiki AS wiki_db, {columns} FROM $rows ANTI JOIN $same USING ({key})"
    new = sql.write(table, query, folder, **given)
    if len(draft.paths) > _MAX_FILES or sql.value("SELECT count(*) FROM $leaving", **given):
        draft.replace_all(
            sql.write(table, f"FROM $stored ANTI JOIN $leaving USING ({key})", folder, **given)
        )
    draft.added += new


def remove_rows(sql: Session, draft: Draft, keys: Relation) -> None:
    """Rewrites the partition without the rows that have these keys, if it has any."""
    table, (key,) = draft.stored.table, draft.stored.table.key
    given = {"stored": sql.read_parquet(table.schema, draft.paths), "keys": keys}
    if sql.value(f"SELECT count(*) FROM $stored SEMI JOIN $keys USING ({key})", **given):
        query = f"FROM $stored ANTI JOIN $keys USING ({key})"
        draft.replace_all(sql.write(table, query, draft.stored.lake.scratch, **given))


def _as_text(table: Table) -> str:
    return ", ".join(f"{name}::VARCHAR" for name in table.schema.names if name != WIKI.name)
