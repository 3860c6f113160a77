"""Keeps content_current equal to the newest revisions of content_history."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from resources.errors import UserError
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, SLOTS_COLUMN

if TYPE_CHECKING:
    from wikiedits_assets.lakehouse.spark.session import SparkSql

_FREE_TEXT = ("page_title", "page_redirect_target", "user_text", "revision_comment")


def draft_current(
    lake: Lakehouse,
    sql: AnySession,
    partition: PartitionValues,
    deep: bool,
    by_changelog: bool = False,
) -> Draft | None:
    # Opened first: a writer that reads a newer history then makes this commit fail.
    draft, history = Draft(lake.open(CONTENT_CURRENT), partition), lake.open(CONTENT_HISTORY)
    if not history.checkpoint(partition):
        return None
    draft.sources = history.paths(partition)
    # Every row of a damaged file is in content_history, so the merge makes it again.
    draft.removed.update(draft.stored.damaged(partition))
    changed = _changed_pages(sql, history, draft) if by_changelog else None
    compared = [name for name in CONTENT_CURRENT.schema.names[1:] if deep or name != SLOTS_COLUMN]
    # DuckDB's hash often collides on texts that differ only in eighth bytes, so shift them too.
    compared += [f"'....' || {name}" for name in _FREE_TEXT]

    def fingerprinted(paths: Sequence[AnyPath]) -> Relation:
        query = f"SELECT *, hash({', '.join(compared)}) AS fingerprint FROM $rows"
        rows = sql.read_parquet(CONTENT_CURRENT.schema, paths, addressed=True)
        if changed:
            return sql.relation(f"{query} SEMI JOIN $only USING (page_id)", rows=rows, only=changed)
        return sql.relation(query, rows=rows)

    changes = sql.materialize(
        sql_beside(__file__, "current_changes.sql"),
        content_history=fingerprinted(draft.sources),
        stored=fingerprinted(draft.paths),
    )
    sql.apply_changes(draft, changes, draft.sources)
    if deep:
        draft.incoming = None  # So that all of its text is checked.
    return draft


def _changed_pages(sql: AnySession, history: StoredTable, draft: Draft) -> Relation | None:
    if not sql.is_distributed:
        raise UserError("The changelog route needs WIKIEDITS_ENGINE=spark.")
    from wikiedits_assets.tables.content_current.changelog import changed_pages  # Needs the extra.

    position = int(draft.checkpoint) if draft.checkpoint else None
    draft.checkpoint = str(history.iceberg.metadata.current_snapshot_id)
    return changed_pages(cast("SparkSql", sql), history, draft.partition[0], position)
