"""Declares a table that is one query on each partition of history."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Literal

from resources.gateway import is_wikimedia
from wikiedits_assets.inputs.wiki_options import wiki_options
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
from wikiedits_assets.mediawiki.wikis import project_of, wikimedia_domain
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.summary import time_slices
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.listed_editors import is_listed_bot, lists_version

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
    lookups: Mapping[str, Callable[[], str]] | None = None,
) -> Declaration:
    """Declares a table whose query reads $history, and may use any of `_facts`.

    With `sliced_by` it runs once for about so many edits, in whole days or months from $since until
    $until, so that it groups in memory. Each of `lookups` runs once before that, on all of history,
    and the query reads its rows by its name. Key and labels are checked without being asked.
    """
    has_labels = any(column.labels for column in table.columns)

    def query_text() -> str:
        return query.read_text(encoding="utf-8") if isinstance(query, Path) else query()

    def all_sql() -> str:
        return "\n".join([query_text(), *(lookup() for lookup in (lookups or {}).values())])

    @cache
    def reads_lists() -> bool:
        return "$is_listed_bot" in all_sql()

    def draft(
        lake: Lakehouse, sql: AnySession, partition: PartitionValues, deep: bool
    ) -> Draft | None:
        # Opened first: a writer that reads a newer history then makes this commit fail.
        draft, stored = Draft(lake.open(table), partition), lake.open(HISTORY)
        if not (checkpoint := stored.checkpoint(partition)):
            return None
        held = HistoryCheckpoint.model_validate_json(checkpoint)
        draft.sources = stored.paths(partition)
        draft.checkpoint = held.model_dump_json(include=set(Coverage.model_fields))
        history = sql.read_parquet(HISTORY.schema, draft.sources)
        arguments = _facts(lake, held, *partition) | {"history": history}
        for name, lookup in (lookups or {}).items():
            arguments[name] = sql.materialize(lookup(), **arguments)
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
        shared_sql=all_sql,
        options_version=lambda lake, wiki: lists_version(lake, wiki) if reads_lists() else "",
    )


def _facts(lake: Lakehouse, held: HistoryCheckpoint, wiki: str, snapshot: str) -> dict[str, object]:
    """Returns what a query can be told of its partition: Coverage's fields, and a few more."""
    host = held.origin.host
    is_wikimedias = is_wikimedia(f"https://{host}") if host else bool(wikimedia_domain(wiki))
    return held.model_dump(include=set(Coverage.model_fields)) | {
        "wiki": wiki,
        "snapshot": snapshot,
        "project": project_of(wiki, host),
        "is_wikimedia": is_wikimedias or held.source == "tsv",
        "first_unfinished_month": held.first_unfinished_month,
        "is_listed_bot": is_listed_bot(wiki_options(lake, wiki).editors),
    }
