"""Drops, compacts and expires what the tables no longer need."""

from collections import defaultdict
from functools import partial

from resources.draft import Draft
from resources.expiry import expire, replaced_before
from resources.tables import Table
from wikiedits_assets.content.rewrite import compact, worth_compacting
from wikiedits_assets.content.table import CONTENT_CURRENT, CONTENT_HISTORY
from wikiedits_assets.core.snapshots import Partition, latest_partitions
from wikiedits_assets.core.streaming import FULL_FILE_ROWS, compacted
from wikiedits_assets.dumps.accepted import forget_dumps
from wikiedits_assets.events.table import EDIT_EVENTS
from wikiedits_assets.history.table import HISTORY
from wikiedits_assets.maintenance.chores import Chores, Done
from wikiedits_assets.query.views import TABLES
from wikiedits_assets.trending.table import TRENDING_SNAPSHOT


def drop_snapshots(chores: Chores, keep: int) -> Done:
    """Each wiki keeps its newest ones, and always the one that the `_latest` views show."""
    lake, by_wiki = chores.lake, defaultdict(list)
    history = lake.open(HISTORY)
    for wiki, snapshot in sorted(history.records()):
        by_wiki[wiki].append(Partition(wiki, snapshot))
    latest = latest_partitions(history)
    doomed = [old for held in by_wiki.values() for old in held[:-keep] if old not in latest]

    def emptied(table: Table, partition: Partition) -> Draft:
        draft = Draft(lake.open(table), partition)
        draft.replace_all(())
        draft.record = None
        return draft

    for partition in doomed:
        chores.unless_dry(partial(forget_dumps, lake, partition))
        for table in reversed(TABLES):  # History last, so that a killed run finds the rest again.
            if table.has_snapshots:
                chores.publish(partial(emptied, table, partition))
    return Done("monthly snapshots dropped", len(doomed))


def compact_tables(chores: Chores) -> Done:
    """The tables with snapshots are written once, in large files, and need none."""
    lake, sql, files = chores.lake, chores.sql, 0
    for table in (CONTENT_HISTORY, CONTENT_CURRENT):
        stored = lake.open(table)
        for partition in set(map(stored.partition_of, stored.files())):
            if found := worth_compacting(lake.storage, stored.paths(partition), small_allowed=2):
                files += len(found)
                chores.publish(partial(compact, lake, sql, table, partition))
    for table in (EDIT_EVENTS, TRENDING_SNAPSHOT):
        small = [file for file in lake.open(table).files() if file.record_count < FULL_FILE_ROWS]
        if len(small) > 1:
            files += len(small)
            chores.publish(partial(compacted, lake, sql, table, {}))
    return Done("files compacted", files)


def expire_snapshots(chores: Chores) -> Done:
    replaced, sizes = replaced_before(chores.expiry), dict[str, int]()
    for table in TABLES:
        iceberg = chores.lake.open(table).iceberg
        for name in iceberg.refs():
            if name.startswith("draft_") and chores.is_idle:  # Left by a killed run on Spark.
                chores.unless_dry(iceberg.manage_snapshots().remove_branch(name).commit)
        sizes |= expire(chores.lake, table, replaced, chores.idle_since, chores.is_dry_run)
    return Done("files of expired Iceberg snapshots, or of none", len(sizes), sum(sizes.values()))
