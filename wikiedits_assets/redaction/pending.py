"""Tells whether tables may still show what a wiki has hidden, until the next redaction."""

from collections.abc import Iterable

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.redaction.ledger import gather_hidden
from wikiedits_assets.redaction.redact import showing_hidden
from wikiedits_assets.tables.coverage import latest_partitions
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE, LiveCheckpoint
from wikiedits_assets.tables.versions import Version


def shows_hidden(lake: Lakehouse, sql: Session, wiki: str, assets: Iterable[str]) -> bool:
    """Looks only at the wiki's latest snapshot, and changes nothing."""
    hidden = gather_hidden(lake, sql, wiki, saves=False)
    if not sql.value("SELECT count(*) FROM $hidden", hidden=hidden):
        return False
    by_table = {declared.table: declared for declared in declarations().values()}
    seen: set[tuple[Table, PartitionValues]] = set()

    def shows(table: Table, key: PartitionValues) -> bool:
        declared, stored = by_table[table], lake.open(table)
        if (table, key) in seen or not (paths := stored.paths(key)):
            return False
        seen.add((table, key))
        if declared.redactable:
            found = showing_hidden(sql, table, declared.redactable, wiki, paths, hidden)
            return bool(sql.value("SELECT count(*) FROM $found", found=found))
        if table == EDIT_HOURLY_LIVE:  # It has the editors' groups, until it is counted again.
            counted = LiveCheckpoint.stored_in(stored).wikis.get(wiki)
            events = events_checkpoint(lake).wikis.get(wiki)
            is_stale = counted and events and counted.redactions != events.redactions
            return bool(is_stale) or shows(EDIT_EVENTS, key)
        # Any other table is redacted by being made again.
        return (source := declared.made_from) is not None and (
            Version.of(stored, key).inputs != lake.open(source).version(key) or shows(source, key)
        )

    def partitions(table: Table) -> Iterable[PartitionValues]:
        if table.has_snapshots:
            return latest_partitions(lake.open(table), wiki)
        return [(wiki,) if table.wiki_column else ()]

    tables = (declarations()[asset].table for asset in assets)
    return any(shows(table, key) for table in tables for key in partitions(table))
