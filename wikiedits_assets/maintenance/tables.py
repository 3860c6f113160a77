"""Redacts, compacts and expires the tables."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import partial

from resources.errors import each_in_turn
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.merge import rewrite_files, small_files
from wikiedits_assets.lakehouse.iceberg.expiry import DRAFT_BRANCH, expire
from wikiedits_assets.lakehouse.iceberg.ownership import has_owner
from wikiedits_assets.lakehouse.iceberg.snapshots import replaced_before
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.storage import DataPath
from wikiedits_assets.lakehouse.streaming import compacted
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.notices import notices
from wikiedits_assets.redaction.stores import redact_wiki
from wikiedits_assets.redaction.table import REDACTIONS
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.discovery import declarations, stored_wikis
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.user_tables import stored_user_tables
from wikiedits_assets.times import utc_now


def all_tables() -> list[Table]:
    """Returns the product's own tables, each after those upstream of it."""
    return [REDACTIONS, *(declared.table for declared in declarations().values())]


def redact_tables(context: MaintenanceContext) -> StepReport:
    """One wiki's damaged file must not keep another's secrets."""
    redact = partial(redact_wiki, context.lake, context.sql, is_dry_run=context.is_dry_run)
    rows = each_in_turn(partial(redact, wiki) for wiki in stored_wikis(context.lake))
    return StepReport("rows redacted", sum(rows))


def expire_events(context: MaintenanceContext) -> StepReport:
    """By the calendar, since a wiki's watermark stands still once it is not followed."""
    lake, rows = context.lake, 0
    oldest = datetime.combine(utc_now() - timedelta(lake.settings.event_retention_days), time())

    def prepare(table: Table) -> Draft:
        checkpoint = EventsCheckpoint.stored_in(lake.open(EDIT_EVENTS))
        draft = compacted(lake, context.sql, table, dict.fromkeys(checkpoint.wikis, oldest))
        if table == EDIT_EVENTS and draft.checkpoint:
            checkpoint = EventsCheckpoint.model_validate_json(draft.checkpoint)
            for progress in checkpoint.wikis.values():
                progress.since = max(progress.since, min(oldest, progress.watermark))
            draft.checkpoint = checkpoint.model_dump_json()
        return draft

    for table in filter(lambda table: table.is_streaming, all_tables()):
        paths = lake.open(table).paths_during(column := table.pruned_by[0], datetime.min, oldest)
        query = f"SELECT count(*) FROM $rows WHERE {column} < $oldest"
        stored = context.sql.read_parquet(table.schema, paths)
        rows += context.sql.value(query, rows=stored, oldest=oldest)
        context.publish(partial(prepare, table))
    return StepReport("events and trending entries past their retention", rows)


def compact_tables(context: MaintenanceContext) -> StepReport:
    """Only merged tables need it: those with snapshots are written once, in large files."""
    lake, files = context.lake, 0

    def prepare(table: Table, partition: PartitionValues) -> Draft:
        draft = Draft(lake.open(table), partition)
        rewrite_files(context.sql, draft, _worth_rewriting(context, draft))
        return draft

    for table in filter(lambda table: table.sorted_by, all_tables()):
        for partition in (stored := lake.open(table)).partitions():
            if stored.damaged(partition):
                continue
            if found := _worth_rewriting(context, Draft(stored, partition)):
                files += len(found)
                context.publish(partial(prepare, table, partition))
    return StepReport("files compacted", files)


def _worth_rewriting(context: MaintenanceContext, draft: Draft) -> set[DataPath]:
    """Returns the small files, and those that hold deleted revisions."""
    lake, sql, table = context.lake, context.sql, draft.stored.table
    found = small_files(draft, allowed=2)
    if marked := [path for path in draft.kept if path.deletes]:
        # A restored wiki gives a lost revision's id to another.
        query = f"""SELECT DISTINCT _file FROM $rows AS old ANTI JOIN $living AS new
            ON old.{table.origin[0]} = new.revision_id
            AND old.{table.origin[1]} IS NOT DISTINCT FROM new.revision_dt"""
        whole = [replace(path, deletes=()) for path in marked]
        living = lake.open(CONTENT_HISTORY).paths(draft.partition)
        files = sql.rows(
            query,
            rows=sql.read_parquet(table.schema, whole, addressed=True),
            living=sql.read_parquet(CONTENT_HISTORY.schema, living),
        )
        found |= {marked[number] for (number,) in files}
    return found


def expire_snapshots(context: MaintenanceContext) -> StepReport:
    replaced, sizes = partial(replaced_before, context.expiry), dict[str, int]()
    for table in [*all_tables(), *stored_user_tables(context.lake).values()]:
        iceberg = context.lake.open(table).iceberg
        for name in iceberg.refs():
            if name != "main" and not name.startswith(DRAFT_BRANCH):
                notices.warning(
                    f"The branch or tag {name} keeps old files of {table.name}, which no "
                    "redaction can reach until you remove it."
                )
            if name.startswith(DRAFT_BRANCH) and context.is_idle:  # Left by a killed run on Spark.
                context.unless_dry(iceberg.manage_snapshots().remove_branch(name).commit)
        sizes |= expire(context.lake, table, replaced, context.expiry, context.is_dry_run)
    what = "files of expired Iceberg snapshots, or of none"
    return StepReport(what, len(sizes), sum(sizes.values()))


def clear_staging(context: MaintenanceContext) -> StepReport:
    storage = context.lake.storage
    is_ours = context.is_idle and has_owner(storage)
    found = storage.files_in(f"{storage.warehouse}/staging") if is_ours else {}
    return context.delete("files left by killed Spark runs", {p: i.size for p, i in found.items()})
