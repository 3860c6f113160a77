"""What materializing each asset does. A table that follows a source needs no entry here."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dagster as dg
from pydantic import Field

from resources.dump_site import DumpSite
from wikiedits_assets.ingest.dumps.rebuild import rebuild_history
from wikiedits_assets.ingest.dumps.snapshots import merge_dumps
from wikiedits_assets.ingest.live.content import apply_events
from wikiedits_assets.ingest.live.events import refresh_live_counts
from wikiedits_assets.ingest.pipeline import Pipeline, outdated
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.content_current.merge import draft_current
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.history.table import HISTORY

Builder = Callable[[Pipeline, DumpSite, PartitionValues, Any], None]


class Depth(dg.Config):
    deep: bool = Field(default=False, description="Trust nothing stored. This reads all text.")


class Sources(dg.Config):
    live: bool = Field(default=False, description="Also apply edit_events, asking the wiki's API.")


class Route(Depth):
    by_changelog: bool = Field(
        default=False, description="Compare only the pages in Iceberg's changelog. Needs Spark."
    )


def builder_for(declared: Declaration) -> tuple[type[dg.Config] | None, Builder]:
    """Tables with neither are filled only by loads and the follower, and so are just checked."""
    if declared.name in _BUILDERS:
        return _BUILDERS[declared.name]
    if declared.source:
        options = None if declared.table.has_snapshots else Depth
        return options, partial(_follow_source, declared)
    return None, lambda *_: None


def _follow_source(
    declared: Declaration,
    pipeline: Pipeline,
    site: DumpSite,
    partition: PartitionValues,
    config: Any,
) -> None:
    """Builds first what it reads, so that any selection of assets can be backfilled."""
    lake = pipeline.lake
    if declared.source == HISTORY and not lake.open(HISTORY).checkpoint(partition):
        rebuild_history(pipeline, site, Partition(*partition))
    for name in declared.upstream:
        if partition in outdated(lake, declarations()[name], partition[0]):
            pipeline.follow_source(name, partition)
    pipeline.follow_source(declared.name, partition, isinstance(config, Depth) and config.deep)


def _history(pipeline: Pipeline, site: DumpSite, partition: PartitionValues, _: None) -> None:
    rebuild_history(pipeline, site, Partition(*partition))


def _content_history(
    pipeline: Pipeline, site: DumpSite, partition: PartitionValues, config: Sources
) -> None:
    (wiki,) = partition
    with pipeline.lake.lock(f"xml-{wiki}"):
        merge_dumps(pipeline, wiki, repairs=not config.live)
    if config.live:
        apply_events(pipeline, wiki)


def _content_current(
    pipeline: Pipeline, site: DumpSite, partition: PartitionValues, config: Route
) -> None:
    by = partial(draft_current, by_changelog=config.by_changelog)
    pipeline.follow_source("content_current", partition, config.deep, by)


_BUILDERS: dict[str, tuple[type[dg.Config] | None, Builder]] = {
    "history": (None, _history),
    "content_history": (Sources, _content_history),
    "content_current": (Route, _content_current),
    "edit_hourly_live": (None, lambda pipeline, *_: refresh_live_counts(pipeline)),
}
