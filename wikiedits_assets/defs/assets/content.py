"""The tables that hold a wiki's text."""

from functools import partial

import dagster as dg
from pydantic import Field

from wikiedits_assets.defs.assets.table_asset import Step, table_asset
from wikiedits_assets.ingest.building.content import build_content_history
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.ingest.live.content import apply_events
from wikiedits_assets.tables.content_current.merge import draft_current


class Depth(dg.Config):
    deep: bool = Field(default=False, description="Trust nothing stored. This reads all text.")


class Sources(dg.Config):
    live: bool = Field(default=False, description="Also apply edit_events, asking the wiki's API.")


class Route(Depth):
    by_changelog: bool = Field(
        default=False, description="Compare only the pages in Iceberg's changelog. Needs Spark."
    )


@table_asset("content_history", Sources)
def content_history(step: Step) -> None:
    """Merges a wiki's staged dumps, and what its API says."""
    (wiki,), is_live = step.partition, step.config.live
    build_content_history(step.pipeline, wiki, if_stale=step.is_planned or is_live)
    if is_live:
        apply_events(step.pipeline, wiki)


@table_asset("content_current", Route)
def content_current(step: Step) -> None:
    """Merges each page's newest revision."""
    by = partial(draft_current, by_changelog=step.config.by_changelog)
    build_from_upstream(
        step.pipeline, "content_current", step.partition, step.is_planned, step.config.deep, by
    )


@table_asset("revision_changes", Depth)
def revision_changes(step: Step) -> None:
    """Works out the edits of each page that has changed."""
    build_from_upstream(
        step.pipeline, "revision_changes", step.partition, step.is_planned, step.config.deep
    )


@table_asset("link_history", Depth)
def link_history(step: Step) -> None:
    """Reads the links of each page that has changed."""
    build_from_upstream(
        step.pipeline, "link_history", step.partition, step.is_planned, step.config.deep
    )
