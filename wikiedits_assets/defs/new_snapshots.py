"""Notices new monthly dumps of the wikis that were built from the dump site."""

import random
import time
from dataclasses import replace

import dagster as dg

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.defs.dump_assets import DumpRequest
from wikiedits_assets.defs.partitions import SNAPSHOTS, key_of
from wikiedits_assets.defs.resources import Lake, Site
from wikiedits_assets.inputs.accepted import staged_files
from wikiedits_assets.inputs.downloads import site_paths
from wikiedits_assets.inputs.manifest import BuildOptions
from wikiedits_assets.inputs.site_content import newest_xml_dump
from wikiedits_assets.inputs.site_history import SiteHistory
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.history.checkpoint import build_options, history_checkpoints

_SECONDS_PER_TICK = 40  # Dagster cuts a sensor off at 60.
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]

snapshot_job = dg.define_asset_job(
    "snapshot",
    ["dump_files", "xml_revisions", "history", "edit_hourly", "wikistats_monthly"],
    description="Builds one snapshot of one wiki.",
)

recount_job = dg.define_asset_job(
    "recount",
    ["history", "edit_hourly", "wikistats_monthly"],
    description="Builds a snapshot again from its staged XML, which needs no input file.",
)


@dg.sensor(
    job=snapshot_job,
    minimum_interval_seconds=6 * 3600,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def new_snapshots(
    context: dg.SensorEvaluationContext, lake: Lake, dump_site: Site
) -> dg.SensorResult:
    """Compares the dump site with the lake, so a build that failed is tried again."""
    site = replace(dump_site, patient=False)
    wikis = list({partition.wiki for partition in history_checkpoints(lake)})
    random.shuffle(wikis)  # So that a tick that runs out of time starves no wiki.
    deadline = time.monotonic() + _SECONDS_PER_TICK
    running = context.instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
    busy = {run.tags.get("dagster/partition/wiki") for run in running}
    due: dict[Partition, BuildOptions] = {}
    for wiki in wikis:
        if time.monotonic() > deadline:
            break
        if wiki in busy or not (options := build_options(lake, wiki)):
            continue
        try:
            if partition := _due(lake, site, wiki, options):
                due[partition] = options
        except UserError as error:
            context.log.warning(f"{wiki}: {error}")
    if not due:
        return dg.SensorResult(skip_reason="No new dump was found.")
    return dg.SensorResult(
        run_requests=[
            dg.RunRequest(
                partition_key=key_of(partition),
                run_config=dg.RunConfig(
                    {"dump_files": DumpRequest(build=options.model_dump_json())}
                ),
            )
            for partition, options in due.items()
        ],
        dynamic_partitions_requests=[
            SNAPSHOTS.build_add_request(sorted({p.snapshot for p in due}))
        ],
    )


def _due(lake: Lakehouse, site: DumpSite, wiki: str, options: BuildOptions) -> Partition | None:
    """The newest snapshot, if the site has files for it that the lake has not read."""
    history = SiteHistory(site, wiki)
    newest = Partition(wiki, history.choose(None))
    checkpoint = history_checkpoints(lake).get(newest)
    if checkpoint and not checkpoint.build:
        return None  # The user loaded their own files there.
    read = site_paths([*(checkpoint.files if checkpoint else ()), *staged_files(lake, wiki)])
    offered = history.files(newest.snapshot, options.from_month)
    offered += newest_xml_dump(site, wiki, options.content)
    return newest if any(file.path not in read for file in offered) else None
