"""Drops, compacts and expires what the tables no longer need."""

from collections import defaultdict
from functools import partial

from wikiedits_assets.inputs.accepted import forget_dumps
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.expiry import expire, replaced_before
from wikiedits_assets.lakehouse.rewrite import compact, worth_compacting
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.streaming import FULL_FILE_ROWS, compacted
from wikiedits_assets.maintenance.context import Done, MaintenanceContext
from wikiedits_assets.mediawiki.snapshots import Partition, latest_partitions
from wikiedits_assets.query.views import TABLES
from wikiedits_assets.tables.content_history.table import CONTENT_CURRENT, CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT


def drop_snapshots(context: MaintenanceContext, keep: int) -> Done:
    """Each wiki keeps its newest ones, and always the one that the `_latest` views show."""
    lake, by_wiki = context.lake, defaultdict(list)
    history = lake.open(HISTORY)
    for wiki, snapshot in sorted(history.checkpoints()):
        by_wiki[wiki].append(Partition(wiki, snapshot))
    latest = latest_partitions(history)
    doomed = [old for held in by_wiki.values() for old in held[:-keep] if old not in latest]

    def emptied(table: Table, partition: Partition) -> Draft:
        draft = Draft(lake.open(table), partition)
        draft.replace_all(())
        draft.checkpoint = None
        return draft

    for partition in doomed:
        context.unless_dry(partial(forget_dumps, lake, partition))
        for table in reversed(TABLES):  # History last, so that a killed run finds the rest again.
            if table.has_snapshots:
                context.publish(partial(emptied, table, partition))
    return Done("monthly snapshots dropped", len(doomed))


def compact_tables(context: MaintenanceContext) -> Done:
    """The tables with snapshots are written once, in large files, and need none."""
    lake, sql, files = context.lake, context.sql, 0
    for table in (CONTENT_HISTORY, CONTENT_CURRENT):
        stored = lake.open(table)
        for partition in set(map(stored.partition_of, stored.files())):
            if found := worth_compacting(lake.storage, stored.paths(partition), small_allowed=2):
                files += len(found)
                context.publish(partial(compact, lake, sql, table, partition))
    for table in (EDIT_EVENTS, TRENDING_SNAPSHOT):
        small = [file for file in lake.open(table).files() if file.record_count < FULL_FILE_ROWS]
        if len(small) > 1:
            files += len(small)
            context.publish(partial(compacted, lake, sql, table, {}))
    return Done("files compacted", files)


def expire_snapshots(context: MaintenanceContext) -> Done:
    replaced, sizes = replaced_before(context.expiry), dict[str, int]()
    for table in TABLES:
        iceberg = context.lake.open(table).iceberg
        for name in iceberg.refs():
            if name.startswith("draft_") and context.is_idle:  # Left by a killed run on Spark.
                context.unless_dry(iceberg.manage_snapshots().remove_branch(name).commit)
        sizes |= expire(context.lake, table, replaced, context.idle_since, context.is_dry_run)
    return Done("files of expired Iceberg snapshots, or of none", len(sizes), sum(sizes.values()))
