"""Applies the relation `changes` with Spark's MERGE INTO, on a branch that readers don't see."""

from collections.abc import Sequence

from resources.errors import UserError
from wikiedits_assets.lakehouse.catalogs import CATALOG_NAME
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.spark.session import SparkSql


def merge_on_branch(sql: SparkSql, draft: Draft, source_view: str, columns: Sequence[str]) -> None:
    """New rows take `columns` from `changes`, and the rest from their address in `source_view`."""
    if draft.removed:
        raise UserError(f"{min(draft.removed)} is gone. Repair the table once with ENGINE=duckdb.")
    table, (wiki,) = draft.stored.table, draft.partition
    names, (key,) = table.schema.names, table.key
    cells = ", ".join(f"{'changes' if name in columns else 'source'}.{name}" for name in names)
    arriving = f"""
        SELECT {cells} FROM changes JOIN {source_view} AS source USING (_file, _pos)
        WHERE change != 'delete'"""
    # Deleting by key takes every copy of a row that stood twice, so the sound one is put back.
    sound_copies = f"""
        FROM stored SEMI JOIN changes USING ({key})
        ANTI JOIN changes ON stored._file = old_file AND stored._pos = old_pos"""
    if sql.value(f"SELECT count(*) {sound_copies}"):
        arriving += f" UNION ALL SELECT {', '.join(names)} {sound_copies}"
    # An update is a row leaving and a row arriving.
    leaving = f"SELECT DISTINCT {key} AS leaving FROM changes WHERE old_file IS NOT NULL"
    nulls = ", ".join("NULL" for _ in names)
    arriving = f"SELECT *, NULL AS leaving FROM ({arriving})"
    sql.view("incoming", f"{arriving} UNION ALL SELECT {nulls}, leaving FROM ({leaving})")

    mode = "merge-on-read" if sql.storage.settings.merge_on_read else "copy-on-write"
    branch = draft.open_branch({"write.merge.mode": mode})
    sql.spark.sql(
        f"""
        MERGE INTO {CATALOG_NAME}.{table.name}.branch_{branch} AS target
        USING incoming ON target.wiki_id = '{wiki}' AND target.{key} = leaving
        WHEN MATCHED THEN DELETE
        WHEN NOT MATCHED AND leaving IS NULL THEN
            INSERT ({", ".join(names)}) VALUES ({", ".join(f"incoming.{name}" for name in names)})
        """
    )
    draft.read_branch()
