"""What the commands run: a job that stages, and then the asset jobs for all that is stale.

The runs are in this process, and on the lake's instance, so that the UI shows them.
"""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import dagster as dg

from resources.errors import UserError, each_in_turn
from resources.settings import Settings
from wikiedits_assets.defs.assets.trending import EventSource
from wikiedits_assets.defs.graph import definitions
from wikiedits_assets.defs.instance import open_instance, with_origin
from wikiedits_assets.defs.jobs import maintenance, staging
from wikiedits_assets.defs.jobs.tables import request_for
from wikiedits_assets.defs.resources import engine_for, lake_tags, resources_for
from wikiedits_assets.defs.runs import COMMAND_TAG, claimed_wikis
from wikiedits_assets.demo.load import demo_recording
from wikiedits_assets.ingest.plan import (
    LIVE_COUNTS,
    Stale,
    build_in_turn,
    stale_partitions,
    stale_unpartitioned,
)
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.inputs.manifest import Content
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.scratch import refuse_read_only, scratch_folder
from wikiedits_assets.maintenance.context import StepReport
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.migrations import AnyFormatLake, needs_migration
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.discovery import declarations

Plan = Callable[[Lakehouse], Iterable[Stale]]


@dataclass
class Runner:
    settings: Settings
    instance: dg.DagsterInstance
    scratch: Path
    broken_tables: set[str] = field(default_factory=set)
    """The user's own that could not be built. They fail no command by themselves."""

    def load(self, paths: Sequence[Path], options: LoadOptions) -> list[Partition]:
        config = staging.FilesToLoad(
            paths=_absolute(paths),
            wiki=options.wiki,
            snapshot=options.snapshot,
            as_of=options.as_of.isoformat() if options.as_of else None,
            scope=options.scope or "unstated",
            changes=options.changes,
            links=options.links,
            replace=options.replaces,
        )
        return list(self._stage_and_build(staging.load_files, config))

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
        links: bool | None = None,
    ) -> list[Partition]:
        config = staging.WikisToAdd(
            wikis=list(wikis),
            snapshot=snapshot,
            from_month=from_month,
            content=content or "as_before",
            changes=changes,
            links=links,
            wiki=name,
            deep=deep,
            replace=replace,
        )
        return list(self._stage_and_build(staging.add_wiki, config))

    def build_demo(self) -> None:
        self._stage_and_build(staging.build_demo)
        self.replay([demo_recording(self.settings.home)])

    def replay(self, paths: Sequence[Path]) -> None:
        job, source = self.job("replay"), EventSource(recordings=_absolute(paths))

        def live_counts(lake: Lakehouse) -> list[Stale]:
            return [stale for stale in stale_unpartitioned(lake) if stale.asset == LIVE_COUNTS]

        each_in_turn(
            [partial(self.execute, job, {"events": source}), partial(self.build_stale, live_counts)]
        )

    def list_editors(
        self,
        wiki: str,
        bots: Sequence[str] = (),
        people: Sequence[str] = (),
        forget: Sequence[str] = (),
    ) -> None:
        """Changes the wiki's list, and builds all that depends on it."""
        config = staging.EditorsToList(
            wiki=wiki, bots=list(bots), people=list(people), forget=list(forget)
        )
        self._stage_and_build(staging.list_editors, config)
        self.build_stale(stale_unpartitioned)

    def drop(
        self, wiki: str, snapshot: str | None = None, yes: bool = True, source: int | None = None
    ) -> list[StepReport]:
        config = staging.WhatToDrop(wiki=wiki, snapshot=snapshot, source=source, confirm=yes)

        def build_tables() -> None:
            if yes:
                self.build_stale(stale_unpartitioned)

        dropping = partial(self._stage_and_build, staging.drop, config)
        return list(each_in_turn([dropping, build_tables])[0])

    def maintain(self, config: maintenance.Maintenance) -> list[StepReport]:
        """Builds before it frees disk, so that the files which that replaces can go too."""
        reports: list[StepReport] = []

        def build() -> None:
            plan = partial(stale_partitions, checks_files=True)
            if not config.dry_run:
                count = self.build_stale(plan)
            elif needs_migration(lake := self._lake()):
                return
            else:
                count = len(plan(lake))
            reports.append(StepReport("partitions brought up to date", count))

        def free_disk() -> None:
            reports.extend(freed := self._run_step(maintenance.free_disk, config))
            if any(step.count for step in freed[:1]) and not config.dry_run:
                self.build_stale(stale_partitions)  # What reads a compacted table is compared anew.

        each_in_turn(
            [lambda: reports.extend(self._run_step(maintenance.maintain, config)), build, free_disk]
        )
        return reports

    def build_stale(self, plan: Plan) -> int:
        """Builds all that the plan gives, though some of it fails. Returns how many partitions."""

        def run(together: list[Stale]) -> None:
            request = request_for(self.instance, together)
            job = self.job(str(request.job_name))
            selection, key = request.asset_selection, request.partition_key
            try:
                self.execute(job, {}, request.tags, asset_selection=selection, partition_key=key)
            except UserError as error:
                if together[0].asset in declarations():
                    raise
                self.broken_tables.add(together[0].asset)
                notices.warning(str(error))

        lake = self._lake()
        self.broken_tables.clear()
        if needs_migration(lake):
            return 0

        def unbroken() -> list[Stale]:
            return [stale for stale in plan(lake) if stale.asset not in self.broken_tables]

        return build_in_turn(lake, unbroken, run) - len(self.broken_tables)

    def job(self, name: str) -> dg.JobDefinition:
        return self._definitions.resolve_job_def(name)

    def execute(
        self,
        job: dg.JobDefinition,
        ops: dict[str, Any],
        tags: Mapping[str, str] | None = None,
        **options: Any,
    ) -> dg.ExecuteInProcessResult:
        quiet = {"console": {"config": {"log_level": "CRITICAL"}}}
        try:
            with with_origin(self.instance, job.name):
                return job.execute_in_process(
                    run_config=dg.RunConfig(ops=ops, loggers=dict(quiet)),
                    instance=self.instance,
                    tags={
                        COMMAND_TAG: self.scratch.name,
                        **lake_tags(self.settings),
                        **(tags or {}),
                    },
                    **options,
                )
        except dg.Failure as failure:
            raise UserError(failure.description) from None

    @cached_property
    def _definitions(self) -> dg.Definitions:
        return definitions(self.settings)

    def _lake(self) -> Lakehouse:
        return AnyFormatLake(self.settings, self.scratch)

    def _stage_and_build(self, job: dg.JobDefinition, config: dg.Config | None = None) -> Any:
        """Returns the value of the job's step. What got in is built, even if more is refused."""

        def build() -> None:
            if wikis := claimed_wikis(self.settings.home, self.scratch.name):
                plan = partial(stale_partitions, checks_files=True, command=self.scratch.name)
                self.build_stale(lambda lake: [one for wiki in wikis for one in plan(lake, wiki)])

        try:
            return each_in_turn([partial(self._run_step, job, config), build])[0]
        finally:
            shutil.rmtree(self.scratch / "claimed", ignore_errors=True)

    def _run_step(self, job: dg.JobDefinition, config: dg.Config | None) -> Any:
        (step,) = job.graph.node_names()
        ops = {step: config} if config else {}
        return self.execute(job, ops, resources=resources_for(self.settings)).output_for_node(step)


@contextmanager
def open_runner(settings: Settings) -> Iterator[Runner]:
    refuse_read_only(settings.home)
    with (
        open_instance(settings.home) as instance,
        scratch_folder(settings.home) as scratch,
        engine_for(settings).kept_running(),
    ):
        yield Runner(settings, instance, scratch)


def _absolute(paths: Sequence[Path]) -> list[str]:
    names = [str(path.expanduser().absolute()) for path in paths]
    for name in filter(lambda name: re.search("[\ud800-\udfff]", name), names):
        raise UserError(f"The name {name!r} is not UTF-8. Rename the file.")
    return names
