"""Takes a wiki, or one of its monthly snapshots, out of the tables and the downloads."""

from functools import partial

from wikiedits_assets.inputs.site.downloads import site_paths
from wikiedits_assets.inputs.sources.table import sources_by_wiki
from wikiedits_assets.inputs.wiki_options import changing_options
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.storage import DataPath
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.maintenance.downloads import downloads_of
from wikiedits_assets.maintenance.staged import unstage_outdated
from wikiedits_assets.maintenance.tables import all_tables
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.coverage import Coverage, latest_partitions
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.deleted_revisions.store import forget_unexplained
from wikiedits_assets.tables.discovery import declarations, public_tables
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv.staged import STAGED_HISTORY
from wikiedits_assets.times import start_of


def drop_wiki(context: MaintenanceContext, wiki: str) -> list[StepReport]:
    reports = [context.delete("downloaded files", downloads_of(context.lake, wiki, None))]
    for declared in reversed(declarations().values()):
        if not declared.table.wiki_column:
            reports.append(_drop_rows(context, declared, wiki))
    return reports + _clear(context, [t for t in all_tables() if t.wiki_column], (wiki,))


def drop_snapshot(context: MaintenanceContext, partition: Partition) -> list[StepReport]:
    """Takes a month out of history and what is made from it, until it is loaded again."""
    if not context.is_dry_run:
        with changing_options(context.lake, partition.wiki) as options:
            options.dropped = sorted({*options.dropped, partition.snapshot})
    return _clear(context, snapshot_tables(), partition)


def drop_old_snapshots(context: MaintenanceContext, keep: int) -> StepReport:
    """Each wiki keeps its newest ones, and always the one that the `_latest` views show.

    Its sources stay listed, and so do the staged dumps that its content still follows from.
    """
    lake, sql, count = context.lake, context.sql, 0
    history = lake.open(HISTORY)
    for wiki, sources in sources_by_wiki(lake).items():
        coverage, dumps = Coverage.stored_in(history, wiki), sources.dumps()
        held = sorted(coverage, key=lambda key: coverage[key].lineage)
        doomed = [key for key in held[:-keep] if key not in latest_partitions(history, wiki)]
        for partition in doomed:
            files = (f for s in sources.all if s.snapshot == partition.snapshot for f in s.files)
            context.delete("", downloads_of(lake, wiki, site_paths(files)))
            drop_snapshot(context, partition)
        count += len(doomed)
        if not context.is_dry_run:
            kept = {key[1] for key in held if key not in doomed}
            kept |= {*sorted({dump.snapshot for dump in dumps})[-keep:]}
            wholes = [dump for dump in dumps if dump.scope == "complete"]
            old = [dump for dump in dumps if dump.snapshot not in kept]
            unstage_outdated(lake, sql, wiki, old, by=wholes + dumps[-1:])
            forget_unexplained(lake, sql, wiki, before=start_of(min(kept, default="2001-01")))
    return StepReport("monthly snapshots dropped", count)


def clear_orphans(lake: Lakehouse, within: PartitionValues) -> None:
    """Clears the partitions whose upstream has gone, as when a drop overtakes their build."""
    for declared in declarations().values():
        if declared.made_from:
            stored = lake.open(declared.table).partitions(within)
            for partition in stored - lake.open(declared.made_from).checkpoints(within).keys():
                clear(lake, [declared.table], partition)


def snapshot_tables() -> list[Table]:
    return [*(table for table in public_tables() if table.has_snapshots), STAGED_HISTORY]


def clear(lake: Lakehouse, tables: list[Table], within: PartitionValues) -> None:
    def cleared(table: Table, partition: PartitionValues) -> Draft:
        (draft := Draft(lake.open(table), partition)).clear()
        return draft

    internal = [d.table for d in declarations().values() if d.cleared_with in tables]
    for table in reversed(
        [*tables, *internal]
    ):  # Upstream last, so that a killed run finds the rest again.
        for partition in lake.open(table).partitions(within):
            write_audit_publish(partial(cleared, table, partition), lambda _: ())


def _clear(
    context: MaintenanceContext, tables: list[Table], within: PartitionValues
) -> list[StepReport]:
    reports = []
    for stored in map(context.lake.open, reversed(tables)):
        size = sum(file.file_size_in_bytes for file in stored.files(within))
        reports.append(StepReport(f"rows of {stored.table.name}", stored.row_count(within), size))
    context.unless_dry(lambda: clear(context.lake, tables, within))
    return reports


def _drop_rows(context: MaintenanceContext, declared: Declaration, wiki: str) -> StepReport:
    """From a table whose files hold several wikis."""
    lake, sql, table = context.lake, context.sql, declared.table

    def rows_by_file(paths: list[DataPath]) -> dict[DataPath, int]:
        query = "SELECT _file, count(*) FROM $rows WHERE wiki_db = $wiki GROUP BY _file"
        rows = sql.read_parquet(table.schema, paths, addressed=True)
        return {paths[file]: count for file, count in sql.rows(query, rows=rows, wiki=wiki)}

    def prepare() -> Draft:
        draft = Draft(lake.open(table), ())
        for path in rows_by_file(draft.kept):
            rows, query = (
                sql.read_parquet(table.schema, [path]),
                "FROM $rows WHERE wiki_db != $wiki",
            )
            draft.added += sql.write(table, query, lake.scratch, rows=rows, wiki=wiki)
            draft.removed.add(path)
        if draft.checkpoint and declared.without_wiki:
            draft.checkpoint = declared.without_wiki(draft.checkpoint, wiki)
        return draft

    report = StepReport(
        f"rows of {table.name}", sum(rows_by_file(lake.open(table).paths()).values())
    )
    context.publish(prepare)
    return report
