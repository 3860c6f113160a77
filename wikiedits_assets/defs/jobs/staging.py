"""The jobs that stage, follow and drop wikis, and list editors: for commands and the Launchpad.

None builds a table, so an input that it refuses turns no asset red. The sensor or the command
then builds what has become stale.
"""

from typing import Literal

import dagster as dg
from pydantic import Field

from resources.errors import UserError
from wikiedits_assets.defs.assets.user_tables import remove_user_tables
from wikiedits_assets.defs.partitions import sync_partitions
from wikiedits_assets.defs.resources import DuckDB, Engine, Lake, Site
from wikiedits_assets.defs.steps import (
    LARGE_RUNS,
    absolute_paths,
    ask_for_next_job,
    explained,
    observe,
    pipeline_for,
)
from wikiedits_assets.demo.load import load_synthetic_wiki
from wikiedits_assets.ingest.drop import drop as drop_from_lake
from wikiedits_assets.ingest.dumps.build import build
from wikiedits_assets.ingest.dumps.load import load
from wikiedits_assets.ingest.editors import change_list
from wikiedits_assets.ingest.live import follow_list
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.maintenance.context import StepReport
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.times import parsed_time

_CHANGES = (
    "Whether to keep revision_changes, which needs every revision's text. By default as before."
)
_LINKS = "Whether to keep link_history, which needs page text. By default as before."
_REPLACE = "Take it in though it contradicts the stored wiki, or lacks much of it."


class WikisToAdd(dg.Config):
    wikis: list[str] = Field(description="Database names, such as nnwiki, or wikis' addresses.")
    snapshot: str | None = Field(default=None, description="YYYY-MM. By default the newest.")
    from_month: str | None = Field(default=None, description="Keep events from this YYYY-MM on.")
    content: Literal["as_before", "none", "current", "history"] = Field(
        default="as_before", description="Which revisions' text to add."
    )
    changes: bool | None = Field(default=None, description=_CHANGES)
    links: bool | None = Field(default=None, description=_LINKS)
    wiki: str | None = Field(default=None, description="A name for the wiki at an address.")
    deep: bool = Field(default=False, description="Compare all of a wiki with its API now.")
    replace: bool = Field(default=False, description=_REPLACE)


class FilesToLoad(dg.Config):
    paths: list[str] = Field(description="Absolute paths of TSV or XML dumps, or their folders.")
    wiki: str | None = Field(
        default=None, description="By default from the file's name or contents."
    )
    snapshot: str | None = Field(default=None, description="YYYY-MM. By default likewise.")
    as_of: str | None = Field(default=None, description="When the dump was made, in ISO 8601.")
    scope: Literal["unstated", "complete", "partial"] = Field(
        default="unstated", description="Whether the files are the whole wiki."
    )
    changes: bool | None = Field(default=None, description=_CHANGES)
    links: bool | None = Field(default=None, description=_LINKS)
    replace: bool = Field(default=False, description=_REPLACE)


class WikiToFollow(dg.Config):
    wiki: str = Field(description="A Wikimedia database name, or any name if api is given.")
    api: str | None = Field(default=None, description="Poll this MediaWiki's api.php.")
    stop: bool = Field(default=False, description="Stop following. Its tables stay.")


class EditorsToList(dg.Config):
    wiki: str = Field(description="The wiki's name in this lake.")
    bots: list[str] = Field(default=[], description="Names to count as bots.")
    people: list[str] = Field(default=[], description="Names to count as people.")
    forget: list[str] = Field(default=[], description="Names to take off the list.")


class WhatToDrop(dg.Config):
    # With a default, the Launchpad opens with this line.
    wiki: str = Field(default="", description="The wiki's name in this lake.")
    snapshot: str | None = Field(default=None, description="YYYY-MM. By default the whole wiki.")
    source: int | None = Field(default=None, description="A dump's or log's number in status.")
    # Not `yes` as in the command, since YAML reads that key as a truth value.
    confirm: bool = Field(default=False, description="Drop it. If false, only log what would go.")


@dg.op(pool=LARGE_RUNS)
def build_wikis(
    context: dg.OpExecutionContext,
    config: WikisToAdd,
    lake: Lake,
    duckdb: DuckDB,
    engine: Engine,
    dump_site: Site,
) -> list[Partition]:
    with pipeline_for(context, lake, duckdb, engine) as pipeline:
        if not config.wikis:
            raise UserError("The field wikis is empty. Name a wiki, such as nnwiki.")
        content = None if config.content == "as_before" else config.content
        built = build(
            pipeline,
            dump_site,
            config.wikis,
            config.snapshot,
            config.from_month,
            content,
            config.changes,
            config.wiki,
            config.deep,
            config.replace,
            config.links,
            rereads=not context.run.tags.get("dagster/sensor_name"),
        )
        # The site's other snapshots can be backfilled.
        sync_partitions(context.instance, lake, context.run)
        return built


@dg.op(pool=LARGE_RUNS)
def load_paths(
    context: dg.OpExecutionContext, config: FilesToLoad, lake: Lake, duckdb: DuckDB, engine: Engine
) -> list[Partition]:
    with pipeline_for(context, lake, duckdb, engine) as pipeline:
        as_of = parsed_time(config.as_of) if config.as_of else None
        scope = None if config.scope == "unstated" else config.scope
        options = LoadOptions(
            config.wiki, config.snapshot, as_of, scope, config.changes, config.replace, config.links
        )
        return load(pipeline, absolute_paths("paths", config.paths), options)


@dg.op
def change_followed(context: dg.OpExecutionContext, config: WikiToFollow, lake: Lake) -> None:
    with explained(context):
        if config.stop:
            follow_list.stop_following(lake, config.wiki)
        else:
            follow_list.follow(lake, config.wiki, config.api)


@dg.op
def change_listed(
    context: dg.OpExecutionContext, config: EditorsToList, lake: Lake, duckdb: DuckDB
) -> None:
    with pipeline_for(context, lake, duckdb) as pipeline:
        listed = change_list(pipeline, config.wiki, config.bots, config.people, config.forget)
    shown = "; ".join(f"{name}: {kind}" for name, kind in listed.items())
    context.log.info(f"{config.wiki} lists {shown or 'nobody'}.")


@dg.op(pool=LARGE_RUNS)
def drop_data(
    context: dg.OpExecutionContext, config: WhatToDrop, lake: Lake, duckdb: DuckDB, engine: Engine
) -> list[StepReport]:
    is_dry_run = not config.confirm
    with pipeline_for(context, lake, duckdb, engine, is_dry_run=is_dry_run) as pipeline:
        if not config.wiki:
            raise UserError("The field wiki is empty. Name a wiki, such as nnwiki.")
        reports = drop_from_lake(pipeline, config.wiki, config.snapshot, config.source, is_dry_run)
        sync_partitions(context.instance, lake, context.run)
        if config.confirm:
            remove_user_tables(context, lake)
        for name, declared in declarations().items() if config.confirm else ():
            if declared.group and not declared.partition_set:
                observe(context, lake, name)
    listed = "; ".join(f"{report.count:,} {report.what}" for report in reports) or "no rows"
    context.log.info(
        f"Dropped {listed}." if config.confirm else f"confirm: true would drop {listed}."
    )
    return reports


@dg.op(pool=LARGE_RUNS)
def make_and_load(
    context: dg.OpExecutionContext, lake: Lake, duckdb: DuckDB, engine: Engine
) -> None:
    with pipeline_for(context, lake, duckdb, engine) as pipeline:
        load_synthetic_wiki(pipeline)
    ask_for_next_job(context, "replay")


@dg.job(description="Downloads wikis and has them built, as `wikiedits build` does.")
def add_wiki() -> None:
    build_wikis()


@dg.job(description="Reads local files and has their tables built, as `wikiedits load` does.")
def load_files() -> None:
    load_paths()


@dg.job(description="Starts or stops following a wiki, as `wikiedits follow` does.")
def follow_wiki() -> None:
    change_followed()


@dg.job(description="Lists a wiki's editors as bots or as people, as `wikiedits editors` does.")
def list_editors() -> None:
    change_listed()


@dg.job(
    description="Takes a wiki, a snapshot or a source out of the lake, as `wikiedits drop` does."
)
def drop() -> None:
    drop_data()


@dg.op
def upgrade_and_remove(context: dg.OpExecutionContext, lake: Lake, duckdb: DuckDB) -> None:
    with pipeline_for(context, lake, duckdb):
        remove_user_tables(context, lake)


@dg.job(description="Upgrades an older lake, and removes your tables whose file has gone.")
def prepare_lake() -> None:
    upgrade_and_remove()


@dg.job(description="Adds madewiki, a synthetic wiki, to this lake. Works offline.")
def build_demo() -> None:
    make_and_load()
