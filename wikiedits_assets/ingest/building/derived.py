"""Builds a partition of a table that is made from other tables."""

from resources.errors import UserError
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.ingest.plan import LIVE_COUNTS, derived_version, is_fresh, live_counts_version
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.storage import refuse_damaged
from wikiedits_assets.lakehouse.streaming import expire_quickly
from wikiedits_assets.maintenance.drop import clear
from wikiedits_assets.tables.declaration import Declaration, Drafter
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.edit_hourly_live.counts import draft_live_counts
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE
from wikiedits_assets.tables.versions import Version


def build_from_upstream(
    pipeline: Pipeline,
    asset: str,
    partition: PartitionValues,
    if_stale: bool = False,
    deep: bool = False,
    by: Drafter | None = None,
) -> None:
    """Makes a partition from the same one of the table upstream, by default with its own draft."""
    lake, declared = pipeline.lake, declarations()[asset]
    upstream, drafter = declared.made_from, by or declared.draft
    assert upstream
    assert drafter
    _refuse_unbuilt_upstream(lake, declared, partition)
    is_damaged = bool((stored := lake.open(declared.table)).damaged(partition))
    before = Version.of(stored, partition)
    # Spark cannot merge into a table while one of its files is gone.
    sql = pipeline.duckdb if is_damaged and declared.table.sorted_by else pipeline.engine

    def prepare() -> Draft | None:
        due = derived_version(declared, source := lake.open(upstream), partition)
        if if_stale and due == before and not is_damaged:
            return None
        refuse_damaged(source.damaged(partition))
        # New code or options, or a text that was repaired, change rows that look the same.
        is_unsound = bool(before.code) and before._replace(inputs=due.inputs) != due
        if draft := drafter(lake, sql, partition, deep or is_unsound):
            draft.source_version = str(due)
        return draft

    pipeline.publish(asset, prepare, sql)
    if not lake.open(upstream).checkpoint(partition):
        clear(lake, [declared.table], partition)
        raise UserError(f"{' '.join(partition)} was dropped while {asset} was being built.")


def build_live_counts(pipeline: Pipeline) -> None:
    """Counts the events that have come since each wiki's snapshot."""

    def prepare() -> Draft:
        version = live_counts_version(pipeline.lake)
        draft = draft_live_counts(pipeline.lake, pipeline.duckdb, version.code)
        draft.source_version = str(version)
        return draft

    if pipeline.lake.open(EDIT_HOURLY_LIVE).damaged(()):
        clear(pipeline.lake, [EDIT_HOURLY_LIVE], ())
    pipeline.publish(LIVE_COUNTS, prepare, pipeline.duckdb)
    expire_quickly(pipeline.lake, EDIT_HOURLY_LIVE, snapshots_kept=4)


def _refuse_unbuilt_upstream(lake: Lakehouse, declared: Declaration, key: PartitionValues) -> None:
    for upstream in (declarations()[name] for name in reversed(declared.upstream)):
        stored = lake.open(upstream.table)
        if not stored.checkpoint(key):
            state = "has not been built"
        elif upstream.made_from and not is_fresh(lake, upstream, key):
            state = "is stale"
        else:
            continue
        raise UserError(
            f"{declared.name} reads {upstream.name}, which {state} for {' '.join(key)}. "
            f"Select {upstream.name} too."
        )
