"""Declares a table that is one query on each partition of history."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

from wikiedits_assets.lakehouse.audit import (
    KNOWN_LABELS,
    UNIQUE_KEY,
    Check,
    Finding,
    repeated_keys,
    unknown_labels,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.summary import time_slices
from wikiedits_assets.tables.history.table import HISTORY

DerivedAudit = Callable[[AnySession, Draft, Relation, Relation], Iterable[Finding]]
"""Takes the draft, its rows, and the history that they were made from."""


def derived_from_history(
    table: Table,
    query: Path | Callable[[], str],
    *,
    checks: tuple[Check, ...] = (),
    audit: DerivedAudit = lambda *_: (),
    also_reads: tuple[str, ...] = (),
    sliced_by: tuple[Literal["day", "month"], int] | None = None,
) -> Declaration:
    """The query reads $history, and may use $wiki, $snapshot, $project and Coverage's fields.

    With `sliced_by` it runs once for about so many edits, in whole days or months from $since until
    $until, so that it groups in memory. Its key and labels are checked without being asked.
    """
    has_labels = any(column.labels for column in table.columns)

    def query_text() -> str:
        return query.read_text(encoding="utf-8") if isinstance(query, Path) else query()

    def draft(
        lake: Lakehouse, sql: AnySession, partition: PartitionValues, deep: bool
    ) -> Draft | None:
        # Opened first: a writer that reads a newer history then makes this commit fail.
        draft, stored = Draft(lake.open(table), partition), lake.open(HISTORY)
        if not (checkpoint := stored.checkpoint(partition)):
            return None
        held, (wiki, snapshot) = HistoryCheckpoint.model_validate_json(checkpoint), partition
        draft.sources = stored.paths(partition)
        draft.checkpoint = held.model_dump_json(include=set(Coverage.model_fields))
        history = sql.read_parquet(HISTORY.schema, draft.sources)
        arguments = held.model_dump(include=set(Coverage.model_fields))
        arguments |= {"history": history, "wiki": wiki, "snapshot": snapshot}
        arguments["project"] = project_of(wiki, held.origin.host)
        text, folder = query_text(), sql.new_folder(lake)
        draft.replace_all(
            path
            for since, until in time_slices(sql, history, sliced_by, stored.row_count(partition))
            for path in sql.write(table, text, folder, since=since, until=until, **arguments)
        )
        return draft

    def audit_all(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
        rows = sql.read_parquet(table.schema, draft.paths)
        sources = draft.sources or lake.open(HISTORY).paths(draft.partition)
        yield from audit(sql, draft, rows, sql.read_parquet(HISTORY.schema, sources))
        if table.key:
            yield repeated_keys(sql, table, rows)
        if has_labels:
            yield unknown_labels(sql, table, rows)

    return Declaration(
        table.name.partition(".")[2],
        table,
        group="edits",
        upstream=(*also_reads, "history"),
        partition_set="snapshots",
        checks=(*checks, *[UNIQUE_KEY] * bool(table.key), *[KNOWN_LABELS] * has_labels),
        audit=audit_all,
        made_from=HISTORY,
        draft=draft,
        shared_sql=query_text,
    )
