"""The jobs that are selections of assets. One run takes one set of partitions."""

from collections.abc import Sequence

import dagster as dg

from wikiedits_assets.defs.assets.content import Route
from wikiedits_assets.defs.assets.trending import EVENTS, LISTS, STREAM_LAG, EventSource
from wikiedits_assets.defs.assets.user_tables import asset_key
from wikiedits_assets.defs.partitions import DUMP_FILES, add_keys, key_of, partition_set
from wikiedits_assets.defs.runs import DUE_TAG, REASON_TAG, TABLE_TAG, WIKI_TAG
from wikiedits_assets.ingest.plan import LIVE_COUNTS, Stale
from wikiedits_assets.tables.user_tables import NAMESPACE

snapshots = dg.define_asset_job(
    "snapshots",
    dg.AssetSelection.assets(DUMP_FILES) | dg.AssetSelection.groups("edits"),
    description="Builds a wiki's snapshot of history, and the tables that are made from it.",
)
content = dg.define_asset_job(
    "content",
    ["content_history", "content_current"],
    description="Merges a wiki's staged dumps into both content tables, and repairs them.",
)
content_changelog = dg.define_asset_job(
    "content_changelog",
    ["content_current"],
    description="Refreshes content_current from content_history's changelog, on Spark.",
    config=dg.RunConfig({"content_current": Route(by_changelog=True)}),
)
changes = dg.define_asset_job(
    "changes", ["revision_changes"], description="Works out what a wiki's edits added and removed."
)
links = dg.define_asset_job(
    "links", ["link_history"], description="Reads the links of a wiki's pages, over time."
)
unpartitioned_tables = dg.define_asset_job(
    "unpartitioned_tables",
    dg.AssetSelection.assets(LIVE_COUNTS) | dg.AssetSelection.key_prefixes(NAMESPACE),
    description="Builds the live counts, and your own tables.",
)
follow = dg.define_asset_job(
    "follow",
    [EVENTS, LISTS],
    description="Follows the stream for about 15 minutes, into edit_events and trending_snapshot.",
    config=dg.RunConfig({"events": EventSource(follow=True)}),
    run_tags={"dagster/priority": "10"},
)
replay = dg.define_asset_job(
    "replay",
    [EVENTS, LISTS],
    description="Feeds recorded events through the live path, as `wikiedits replay` does.",
    config=dg.RunConfig({"events": EventSource(recordings=[])}),
)
stream_checks = dg.define_asset_job(
    "stream_checks", dg.AssetSelection.checks(dg.AssetCheckKey(dg.AssetKey(LISTS), STREAM_LAG.name))
)

_BY_SET = {
    partition_set("history"): snapshots,
    partition_set("content_history"): content,
    partition_set("revision_changes"): changes,
    partition_set("link_history"): links,
    None: unpartitioned_tables,
}
PLANNED_JOBS = tuple(_BY_SET.values())


def request_for(instance: dg.DagsterInstance, together: Sequence[Stale]) -> dg.RunRequest:
    """Returns the run that builds these, and gives Dagster their partition if it is new."""
    first, assets = together[0], [stale.asset for stale in together]
    key, tags = (
        key_of(first.partition),
        {REASON_TAG: f"{first.asset}: {first.reason}", DUE_TAG: first.due},
    )
    if name := partition_set(first.asset):
        add_keys(instance, name, [key])
        tags[WIKI_TAG] = first.partition[0]
    else:
        tags[TABLE_TAG] = first.asset
    return dg.RunRequest(
        job_name=_BY_SET[name].name,
        asset_selection=list(map(asset_key, [DUMP_FILES] * ("history" in assets) + assets)),
        partition_key=key or None,
        tags=tags,
    )
