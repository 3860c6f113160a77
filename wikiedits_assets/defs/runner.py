"""Runs the real assets in this process, on the lake's instance, so that the UI shows them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import dagster as dg

from resources.dump_site import DumpSite
from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.defs.dump_assets import DumpRequest
from wikiedits_assets.defs.event_assets import EventSource
from wikiedits_assets.defs.graph import asset_graph
from wikiedits_assets.defs.instance import open_instance
from wikiedits_assets.defs.partitions import key_of, register
from wikiedits_assets.defs.resources import AnyEngine, compute_for
from wikiedits_assets.inputs.apis import api_of
from wikiedits_assets.inputs.discovery import LoadOptions, discover_inputs
from wikiedits_assets.inputs.facts import fetch_facts
from wikiedits_assets.inputs.manifest import BuildOptions, Content
from wikiedits_assets.inputs.site_history import SiteHistory
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import checked_wiki
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.history.checkpoint import build_options, history_checkpoints
from wikiedits_assets.times import FIRST_WIKI_EDIT, checked_month, start_of


@dataclass
class Runner:
    """Its runs share one engine, since Spark takes seconds to start. `close` stops that."""

    lake: Lakehouse
    instance: dg.DagsterInstance

    def load(self, paths: Sequence[Path], options: LoadOptions) -> list[Partition]:
        with self._compute.session() as sql:
            manifests = discover_inputs(self.lake, sql, paths, options)
        for done, (partition, manifest) in enumerate(manifests.items()):
            request = DumpRequest(manifest=manifest.model_dump_json())
            try:
                self._build(partition, request, with_content=bool(manifest.xml))
            except UserError as error:
                loaded = ", ".join(map(str, list(manifests)[:done]))
                raise UserError(f"{error} Loaded before it: {loaded}.") if done else error from None
        return list(manifests)

    def build(
        self,
        wikis: Sequence[str],
        snapshot: str | None = None,
        from_month: str | None = None,
        content: Content | None = None,
    ) -> list[Partition]:
        """Options left as None are those that the wiki was last built with."""
        for month in filter(None, (snapshot, from_month)):
            checked_month(month)
        polled = [wiki for wiki in wikis if wiki in self.lake.settings.apis]
        if polled and (from_month or content):
            raise UserError(
                f"{polled[0]} is built from its loaded dump, so --from and --content don't apply."
            )
        rebuilt = [self._build_with_api(wiki, snapshot) for wiki in polled]
        wikis = [wiki for wiki in wikis if wiki not in polled]
        sites = [SiteHistory(DumpSite(self.lake.settings), checked_wiki(wiki)) for wiki in wikis]
        partitions = [Partition(site.wiki, site.choose(snapshot)) for site in sites]
        for site, partition in zip(sites, partitions, strict=True):
            if not snapshot and (newest := max(site.listings)) != partition.snapshot:
                notices.info(f"{site.wiki} {newest} is still being copied to the dump site.")
            options = self._options(site.wiki, from_month, content)
            for available in site.whole_snapshots():  # So that the UI can backfill the others.
                register(self.instance, Partition(site.wiki, available))
            request = DumpRequest(build=options.model_dump_json())
            self._build(partition, request, with_content=options.content != "none")
        return rebuilt + partitions

    def replay(self, paths: Sequence[Path]) -> None:
        if absent := [path for path in paths if not path.is_file()]:
            raise UserError(f"{absent[0]} is not a file.")
        self.run("replay", events=EventSource(recordings=[str(path.absolute()) for path in paths]))

    def run(
        self, job: str, partition_key: str | None = None, **config: dg.Config
    ) -> dg.ExecuteInProcessResult:
        """`config` is by asset."""
        quiet: Mapping[str, object] = {"console": {"config": {"log_level": "CRITICAL"}}}
        try:
            return self._graph.resolve_job_def(job).execute_in_process(
                run_config=dg.RunConfig(ops=config, loggers=dict(quiet)),
                instance=self.instance,
                partition_key=partition_key,
            )
        except dg.Failure as failure:
            raise UserError(failure.description) from None

    def close(self) -> None:
        self._compute.stop()

    @cached_property
    def _compute(self) -> AnyEngine:
        return compute_for(self.lake.home)

    @cached_property
    def _graph(self) -> dg.Definitions:
        return asset_graph(self.lake.home, self._compute)

    def _build_with_api(self, wiki: str, snapshot: str | None) -> Partition:
        """A wiki outside Wikimedia has its own dump, and its API for what that lacks."""
        loaded = [
            key
            for key in history_checkpoints(self.lake)
            if key.wiki == wiki and snapshot in (None, key.snapshot)
        ]
        if not loaded:
            raise UserError(
                f"Load a full-history XML dump first: wikiedits load FILE --wiki {wiki}"
            )
        notices.info(f"Building {loaded[-1]} with what its API knows.")
        with api_of(self.lake, wiki) as api:
            fetch_facts(self.lake, api, wiki)
        self.run("recount", key_of(loaded[-1]))
        return loaded[-1]

    def _options(self, wiki: str, from_month: str | None, content: Content | None) -> BuildOptions:
        before = build_options(self.lake, wiki) or BuildOptions()
        if from_month is None:
            from_month = before.from_month
        elif start_of(from_month) <= FIRST_WIKI_EDIT:
            from_month = None
        return BuildOptions(from_month=from_month, content=content or before.content)

    def _build(self, partition: Partition, request: DumpRequest, with_content: bool) -> None:
        notices.info(f"Building {partition}.")
        register(self.instance, partition)
        self.run("snapshot", key_of(partition), dump_files=request)
        if with_content:
            self.run("content", partition.wiki)


@contextmanager
def open_runner(settings: Settings) -> Iterator[Runner]:
    with (
        scratch_folder(settings.home) as scratch,
        open_instance(settings.home) as instance,
        closing(Runner(Lakehouse(settings, scratch), instance)) as runner,
    ):
        yield runner
