"""Takes a wiki, or one of its monthly snapshots, out of the tables and the downloads."""

from collections import defaultdict
from functools import partial

from wikiedits_assets.inputs.downloads import site_paths
from wikiedits_assets.inputs.log_table import LOG
from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.wiki_options import changing_options
from wikiedits_assets.inputs.xml_revisions import (
    staged_by_partition,
    staged_dumps,
    staged_dumps_of_wiki,
    staged_paths,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.maintenance.downloads import downloads_of
from wikiedits_assets.maintenance.tables import all_tables
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.redaction.ledger import gather_hidden, withdraw_snapshot
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.content_history.merge import Merge
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.coverage import latest_partitions
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.namespaces.table import NAMESPACES


def drop_wiki(context: MaintenanceContext, wiki: str) -> list[StepReport]:
    reports = [context.delete("downloaded files", downloads_of(context.lake, wiki, None))]
    for declared in reversed(declarations().values()):
        if not declared.table.wiki_column:
            reports.append(_drop_rows(context, declared, wiki))
    return reports + _clear(context, [t for t in all_tables() if t.wiki_column], (wiki,))


def drop_snapshot(
    context: MaintenanceContext, partition: Partition, is_mistake: bool = True
) -> list[StepReport]:
    """A mistake also takes with it the revisions that no other snapshot's XML has."""
    lake, wiki = context.lake, partition.wiki
    # The snapshot may be all that shows something to be hidden.
    context.unless_dry(lambda: gather_hidden(lake, context.sql, wiki))
    dumps, history = staged_dumps(lake, partition), history_checkpoints(lake, wiki).get(partition)
    files = [*(history.files if history else ()), *(file for d in dumps for file in d.files)]
    reports = [context.delete("downloaded files", downloads_of(lake, wiki, site_paths(files)))]
    if not context.is_dry_run:
        with changing_options(lake, wiki) as options:
            options.dropped = sorted({*options.dropped, partition.snapshot})
    if is_mistake:
        context.unless_dry(lambda: withdraw_snapshot(lake, partition))
    if is_mistake and dumps:
        reports += _drop_content(context, wiki, dumps)
    # These belong to no one snapshot, so they go with the last, unless the wiki's API fills them.
    if stored_snapshots(context, wiki) == [partition.snapshot] and wiki not in lake.settings.apis:
        reports += _clear(context, [NAMESPACES, LOG], (wiki,))
    return reports + _clear(context, [t for t in all_tables() if t.has_snapshots], partition)


def drop_old_snapshots(context: MaintenanceContext, keep: int) -> StepReport:
    """Each wiki keeps its newest ones, and always the one that the `_latest` views show."""
    history, by_wiki = context.lake.open(HISTORY), defaultdict(list)
    for wiki, snapshot in sorted(history.checkpoints()):
        by_wiki[wiki].append(Partition(wiki, snapshot))
    latest = set(latest_partitions(history))
    doomed = [old for held in by_wiki.values() for old in held[:-keep] if old not in latest]
    for partition in doomed:
        drop_snapshot(context, partition, is_mistake=False)
    return StepReport("monthly snapshots dropped", len(doomed))


def stored_snapshots(context: MaintenanceContext, wiki: str) -> list[str]:
    held = {*history_checkpoints(context.lake, wiki), *staged_by_partition(context.lake, wiki)}
    return sorted(partition.snapshot for partition in held)


def _clear(
    context: MaintenanceContext, tables: list[Table], within: PartitionValues
) -> list[StepReport]:
    def cleared(table: Table, partition: PartitionValues) -> Draft:
        (draft := Draft(context.lake.open(table), partition)).clear()
        return draft

    reports = []
    for table in reversed(tables):  # Upstream last, so that a killed run finds the rest again.
        stored = context.lake.open(table)
        size = sum(file.file_size_in_bytes for file in stored.files(within))
        reports.append(StepReport(f"rows of {table.name}", stored.row_count(within), size))
        for partition in stored.partitions(within):
            context.publish(partial(cleared, table, partition))
    return reports


def _drop_rows(context: MaintenanceContext, declared: Declaration, wiki: str) -> StepReport:
    """From a table whose files hold several wikis."""
    lake, sql, table = context.lake, context.sql, declared.table

    def rows_by_file(paths: list[str]) -> dict[str, int]:
        query = "SELECT _file, count(*) FROM $rows WHERE wiki_db = $wiki GROUP BY _file"
        rows = sql.read_parquet(table.schema, paths, addressed=True)
        return {paths[file]: count for file, count in sql.rows(query, rows=rows, wiki=wiki)}

    def prepare() -> Draft:
        draft = Draft(lake.open(table), ())
        for path in rows_by_file(draft.paths):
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


def _drop_content(
    context: MaintenanceContext, wiki: str, dropped: list[StagedDump]
) -> list[StepReport]:
    lake, sql = context.lake, context.sql
    if not (checkpoint := content_checkpoint(lake, wiki)):
        return []
    others = [dump for dump in staged_dumps_of_wiki(lake, wiki) if dump not in dropped]
    if not others:
        return _clear(context, [CONTENT_HISTORY, *_followers(CONTENT_HISTORY)], (wiki,))
    ours, theirs = (
        sql.read_parquet(REVISIONS, staged_paths(lake, wiki, d)) for d in (dropped, others)
    )
    leaving = sql.materialize(
        "SELECT revision_id FROM $ours EXCEPT SELECT revision_id FROM $theirs",
        ours=ours,
        theirs=theirs,
    )

    def changes_to(merge: Merge) -> Relation:
        return sql.materialize(
            """SELECT 'delete' AS change, page_id, revision_dt, revision_id,
                _file AS old_file, _pos AS old_pos, _file, _pos, 0 AS _bytes
            FROM $stored SEMI JOIN $leaving USING (revision_id)""",
            stored=sql.read_parquet(CONTENT_HISTORY.schema, merge.paths, addressed=True),
            leaving=leaving,
        )

    def prepare() -> Draft:
        merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
        sql.apply_changes(merge, changes_to(merge), ())
        (ContentCheckpoint.of(merge) or checkpoint).without(dropped, others).save_in(merge)
        return merge

    changes = changes_to(Merge(lake.open(CONTENT_HISTORY), (wiki,)))
    count = sql.value("SELECT count(*) FROM $changes", changes=changes)
    context.publish(prepare)
    return [StepReport(f"rows of {CONTENT_HISTORY.name}, which only it brought", count)]


def _followers(source: Table) -> list[Table]:
    return [declared.table for declared in declarations().values() if declared.source == source]
