"""Jobs for the Launchpad, so that the UI alone can fill an empty lake."""

from contextlib import closing
from pathlib import Path
from typing import Literal

import dagster as dg
from pydantic import Field

from resources.errors import UserError
from wikiedits_assets.defs.resources import Lake
from wikiedits_assets.defs.runner import Runner
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.times import parsed_time


class WikisToAdd(dg.Config):
    wikis: list[str] = Field(description="Database names, such as nnwiki.")
    snapshot: str | None = Field(default=None, description="YYYY-MM. By default the newest.")
    from_month: str | None = Field(default=None, description="Keep events from this YYYY-MM on.")
    content: Literal["as_before", "none", "current", "history"] = Field(
        default="as_before", description="Which revisions' text to add."
    )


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


@dg.op
def build_wikis(context: dg.OpExecutionContext, config: WikisToAdd, lake: Lake) -> None:
    content = None if config.content == "as_before" else config.content
    with closing(Runner(lake, context.instance)) as runner:
        runner.build(config.wikis, config.snapshot, config.from_month, content)


@dg.op
def load_paths(context: dg.OpExecutionContext, config: FilesToLoad, lake: Lake) -> None:
    paths = [Path(path).expanduser() for path in config.paths]
    if relative := [path for path in paths if not path.is_absolute()]:
        raise UserError(f"{relative[0]} is not an absolute path.")
    as_of = parsed_time(config.as_of) if config.as_of else None
    scope = None if config.scope == "unstated" else config.scope
    options = LoadOptions(config.wiki, config.snapshot, as_of, scope)
    with closing(Runner(lake, context.instance)) as runner:
        runner.load(paths, options)


@dg.job(description="Downloads and builds wikis, as `wikiedits build` does.")
def add_wiki() -> None:
    build_wikis()


@dg.job(description="Builds every table that local files can feed, as `wikiedits load` does.")
def load_files() -> None:
    load_paths()
