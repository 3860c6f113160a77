"""Runs a job in this process, on the lake's instance, so that the UI shows it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.defs import launchpad
from wikiedits_assets.defs.instance import open_instance
from wikiedits_assets.defs.maintenance import Maintenance, maintain
from wikiedits_assets.defs.resources import LAKE_TAG, resources_for
from wikiedits_assets.defs.steps import COMMAND_TAG
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.inputs.manifest import Content
from wikiedits_assets.lakehouse.scratch import refuse_read_only
from wikiedits_assets.maintenance.context import StepReport
from wikiedits_assets.mediawiki.snapshots import Partition


@dataclass
class Runner:
    settings: Settings
    instance: dg.DagsterInstance

    def load(self, paths: Sequence[Path], options: LoadOptions) -> list[Partition]:
        config = launchpad.FilesToLoad(
            paths=_absolute(paths),
            wiki=options.wiki,
            snapshot=options.snapshot,
            as_of=options.as_of.isoformat() if options.as_of else None,
            scope=options.scope or "unstated",
            changes=options.changes,
            replace=options.replaces,
        )
        return list(self.run_step(launchpad.load_files, config))

    def build(
        self,
        wikis: Sequence[str],
        snapshot: str | None = None,
        from_month: str | None = None,
        content: Content | None = None,
        changes: bool | None = None,
        name: str | None = None,
        deep: bool = False,
        replace: bool = False,
    ) -> list[Partition]:
        config = launchpad.WikisToAdd(
            wikis=list(wikis),
            snapshot=snapshot,
            from_month=from_month,
            content=content or "as_before",
            changes=changes,
            wiki=name,
            deep=deep,
            replace=replace,
        )
        return list(self.run_step(launchpad.add_wiki, config))

    def replay(self, paths: Sequence[Path]) -> None:
        self.run_step(launchpad.replay, launchpad.Recordings(recordings=_absolute(paths)))

    def drop(
        self, wiki: str, snapshot: str | None = None, yes: bool = True, source: int | None = None
    ) -> list[StepReport]:
        config = launchpad.WhatToDrop(wiki=wiki, snapshot=snapshot, source=source, confirm=yes)
        return list(self.run_step(launchpad.drop, config))

    def maintain(self, config: Maintenance) -> list[StepReport]:
        return list(self.run_step(maintain, config))

    def run_step(self, job: dg.JobDefinition, config: dg.Config | None = None) -> Any:
        """Runs a job of one step, and returns what that does."""
        (step,) = job.graph.node_names()
        ops = {step: config} if config else {}
        return self.execute(job, ops, resources=resources_for(self.settings)).output_for_node(step)

    def execute(
        self, job: dg.JobDefinition, ops: dict[str, Any], **options: Any
    ) -> dg.ExecuteInProcessResult:
        quiet = {"console": {"config": {"log_level": "CRITICAL"}}}
        try:
            return job.execute_in_process(
                run_config=dg.RunConfig(ops=ops, loggers=dict(quiet)),
                instance=self.instance,
                tags={COMMAND_TAG: "true", LAKE_TAG: str(self.settings.home)},
                **options,
            )
        except dg.Failure as failure:
            raise UserError(failure.description) from None


@contextmanager
def open_runner(settings: Settings) -> Iterator[Runner]:
    refuse_read_only(settings.home)
    with open_instance(settings.home) as instance:
        yield Runner(settings, instance)


def _absolute(paths: Sequence[Path]) -> list[str]:
    names = [str(path.expanduser().absolute()) for path in paths]
    for name in filter(lambda name: re.search("[\ud800-\udfff]", name), names):
        raise UserError(f"The name {name!r} is not UTF-8. Rename the file.")
    return names
