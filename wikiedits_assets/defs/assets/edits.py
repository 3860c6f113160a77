"""history, the tables that are made from each of its snapshots, and the live counts."""

import dagster as dg

from wikiedits_assets.defs.assets.table_asset import Step, table_asset
from wikiedits_assets.ingest.building.derived import build_from_upstream, build_live_counts
from wikiedits_assets.ingest.building.history import build_history
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.history.table import HISTORY


@table_asset("history")
def history(step: Step) -> None:
    """Publishes a snapshot's staged TSV files, or works its events out from XML and the log."""
    build_history(step.pipeline, step.site, Partition(*step.partition), step.is_planned)


@table_asset("edit_hourly_live")
def edit_hourly_live(step: Step) -> None:
    """Counts the events that have come since each wiki's snapshot."""
    build_live_counts(step.pipeline)


def made_from_history() -> list[dg.AssetsDefinition]:
    """Returns edit_hourly, and an asset for each other table that is one query on history."""

    def asset_for(name: str) -> dg.AssetsDefinition:
        @table_asset(name)
        def asset(step: Step) -> None:
            """Runs the table's query on one snapshot of history."""
            build_from_upstream(step.pipeline, name, step.partition, step.is_planned)

        return asset

    return [asset_for(name) for name, table in declarations().items() if table.made_from == HISTORY]
