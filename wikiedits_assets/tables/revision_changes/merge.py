"""Keeps revision_changes in step with content_history, working out only the pages that changed."""

from collections.abc import Sequence
from functools import partial

from wikiedits_assets.inputs.wiki_options import wiki_options
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.tables.by_page import WORK, outdated_pages, read_pages
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import has_old_texts
from wikiedits_assets.tables.revision_changes.compute import CREDITS, compute_changes
from wikiedits_assets.tables.revision_changes.table import COPIED, REVISION_CHANGES


def is_wanted(lake: Lakehouse, wiki: str) -> bool:
    if not wiki_options(lake, wiki).changes:
        return False
    # Rows that exist are kept right, even once the full dump has been taken back.
    return has_old_texts(lake, wiki) or bool(lake.open(REVISION_CHANGES).partitions((wiki,)))


def draft_changes(
    lake: Lakehouse, sql: AnySession, partition: PartitionValues, deep: bool
) -> Draft | None:
    # Opened first: a writer that reads a newer history then makes this commit fail.
    draft, history = Draft(lake.open(REVISION_CHANGES), partition), lake.open(CONTENT_HISTORY)
    if not (history.checkpoint(partition) and is_wanted(lake, *partition)):
        return None
    draft.sources, draft.checkpoint = history.paths(partition), "built"
    draft.removed.update(draft.stored.damaged(partition))
    due = _fingerprinted(sql, CONTENT_HISTORY, draft.sources, "row_content_update_dt IS NULL")
    pages = outdated_pages(
        sql,
        sql.relation(f"SELECT *, {WORK} AS work FROM $due", due=due),
        _fingerprinted(sql, REVISION_CHANGES, draft.paths, "words_removed IS NULL"),
        deep,
    )
    done = read_pages(lake, sql, draft.sources, pages, partial(compute_changes, partition[0]))
    computed = [path for rows, _ in done for path in rows]
    credited = [path for _, credit in done for path in credit]
    changes = sql.materialize(
        sql_beside(__file__, "changed_rows.sql"),
        stored=sql.read_parquet(REVISION_CHANGES.schema, draft.paths, addressed=True),
        computed=sql.read_parquet(REVISION_CHANGES.schema, computed, addressed=True),
        credits=sql.read_parquet(CREDITS, credited),
        pages=pages,
    )
    sql.apply_changes(draft, changes, computed, ("words_new", "words_surviving"))
    draft.report["pages"] = sql.value("SELECT count(*) FROM $pages", pages=pages)
    return draft


def _fingerprinted(
    sql: AnySession, table: Table, paths: Sequence[AnyPath], lacks_text: str
) -> Relation:
    # DuckDB's hash often collides on texts that differ only in eighth bytes, so shift them too.
    compared = [*COPIED, "'....' || page_title", "'....' || user_text", lacks_text]
    query = f"SELECT *, hash({', '.join(compared)}) AS fingerprint FROM $rows"
    return sql.relation(query, rows=sql.read_parquet(table.schema, paths))
