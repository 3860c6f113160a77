"""Applies changes with Spark's MERGE INTO, on a branch whose files the draft then takes over."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import uuid4

import pyarrow as pa
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table.update.snapshot import ManageSnapshots
from pyspark.sql import SparkSession
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from wikiedits_assets.lakehouse.draft import CommitConflictError, Draft
from wikiedits_assets.lakehouse.iceberg.catalogs import CATALOG_NAME
from wikiedits_assets.lakehouse.iceberg.commits import commit
from wikiedits_assets.lakehouse.iceberg.expiry import DRAFT_BRANCH
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import AnyPath

_despite_other_commits = retry(
    retry=retry_if_exception_type(CommitFailedException), stop=stop_after_attempt(20), reraise=True
)


def merge_into(
    sql: AnySession,
    spark: SparkSession,
    draft: Draft,
    changes: Relation,
    sources: Sequence[AnyPath],
    columns: Sequence[str],
) -> None:
    table, (wiki,) = draft.stored.table, draft.partition
    names, key = table.schema.names, table.key[0]
    incoming = _incoming(sql, draft, changes, sources, columns)
    with _branch(draft) as branch:
        spark.sql(
            f"""
            MERGE INTO {CATALOG_NAME}.{table.name}.branch_{branch} AS target
            USING {incoming.text} AS incoming
            ON target.{table.wiki_column} = '{wiki}' AND target.{key} = leaving
            WHEN MATCHED THEN DELETE
            WHEN NOT MATCHED AND leaving IS NULL THEN
                INSERT ({", ".join(names)}) VALUES ({", ".join(f"incoming.{n}" for n in names)})
            """
        )
        merged = draft.stored.lake.open(table).plan(draft.partition, branch).files
    draft.incoming = [path.location for path in merged if path not in draft.before]
    draft.added += draft.incoming
    draft.removed |= draft.before.keys() - merged.keys()
    deletes_before = {path: path.deletes for path in draft.before}
    draft.deletes |= {
        path: path.deletes for path in merged if deletes_before.get(path, ()) != path.deletes
    }


def _incoming(
    sql: AnySession,
    draft: Draft,
    changes: Relation,
    sources: Sequence[AnyPath],
    columns: Sequence[str],
) -> Relation:
    """An update is a row leaving and a row arriving."""
    table = draft.stored.table
    names, key = table.schema.names, table.key[0]
    copied = pa.schema(field for field in table.schema if field.name not in columns)
    inputs = {
        "changes": changes,
        "source": sql.read_parquet(copied, sources, addressed=True),
        "stored": sql.read_parquet(table.schema, draft.paths, addressed=True),
    }
    cells = ", ".join(f"{'changes' if name in columns else 'source'}.{name}" for name in names)
    arriving = f"""SELECT {cells} FROM $changes AS changes
        JOIN $source AS source USING (_file, _pos) WHERE change != 'delete'"""
    # Deleting by key takes every copy of a row that stood twice, so the sound one is put back.
    sound_copies = f"""FROM $stored AS stored SEMI JOIN $changes USING ({key})
        ANTI JOIN $changes ON stored._file = old_file AND stored._pos = old_pos"""
    if sql.value(f"SELECT count(*) {sound_copies}", **inputs):
        arriving += f" UNION ALL SELECT {', '.join(names)} {sound_copies}"
    leaving = f"SELECT DISTINCT {key} AS leaving FROM $changes WHERE old_file IS NOT NULL"
    nulls = ", ".join("NULL" for _ in names)
    query = f"""SELECT *, NULL AS leaving FROM ({arriving})
        UNION ALL SELECT {nulls}, leaving FROM ({leaving})"""
    sql.create_view(name := f"incoming_{uuid4().hex}", sql.relation(query, **inputs))
    return Relation(name)


@contextmanager
def _branch(draft: Draft) -> Iterator[str]:
    """Holds the partition as the draft read it."""
    lake, table = draft.stored.lake, draft.stored.table
    name = f"{DRAFT_BRANCH}{uuid4().hex}"
    mode = "merge-on-read" if lake.settings.merge_on_read else "copy-on-write"

    @_despite_other_commits
    def create() -> None:
        stored = lake.open_for_writing(table)
        if stored.planned(draft.partition).keys() != draft.before.keys():
            raise CommitConflictError(f"Another writer changed {table.name} first.")
        if not stored.iceberg.current_snapshot():  # A branch needs a snapshot to start from.
            commit(stored.iceberg, (), (), {})
        with stored.iceberg.transaction() as transaction, ManageSnapshots(transaction) as refs:
            transaction.set_properties({"write.merge.mode": mode})
            refs.create_branch(stored.iceberg.metadata.current_snapshot_id or 0, name)

    @_despite_other_commits
    def remove() -> None:
        lake.open(table).iceberg.manage_snapshots().remove_branch(name).commit()

    create()
    try:
        yield name
    finally:
        remove()
