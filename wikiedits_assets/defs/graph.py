"""The assets, and what keeps them up to date."""

from pathlib import Path

import dagster as dg

from wikiedits_assets.defs.content_assets import (
    changelog_job,
    content_current,
    content_history,
    content_job,
    daily_content,
)
from wikiedits_assets.defs.dead_runs import dead_runs
from wikiedits_assets.defs.dump_assets import dump_files, xml_revisions
from wikiedits_assets.defs.edit_hourly_asset import edit_hourly
from wikiedits_assets.defs.event_assets import events
from wikiedits_assets.defs.following import (
    check_stream,
    follow_job,
    keep_following,
    replay_job,
    stream_checks_job,
    stream_lag,
)
from wikiedits_assets.defs.history_asset import history
from wikiedits_assets.defs.live_assets import (
    edit_hourly_live,
    hourly_content,
    live_counts_job,
    refresh_live_counts,
)
from wikiedits_assets.defs.maintenance import daily_maintenance, maintain
from wikiedits_assets.defs.new_snapshots import new_snapshots, recount_job, snapshot_job
from wikiedits_assets.defs.resources import AnyEngine, resources_for
from wikiedits_assets.defs.wikistats_asset import wikistats_monthly


def asset_graph(home: Path, compute: AnyEngine | None = None) -> dg.Definitions:
    follow_upstream = dg.AutomationConditionSensorDefinition(
        "follow_upstream",
        target=dg.AssetSelection.all(),
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Refreshes a table when the one that it is made from has changed.",
    )
    return dg.Definitions(
        assets=[
            dump_files,
            xml_revisions,
            history,
            edit_hourly,
            wikistats_monthly,
            content_history,
            content_current,
            events,
            edit_hourly_live,
        ],
        asset_checks=[stream_lag],
        jobs=[
            snapshot_job,
            recount_job,
            content_job,
            changelog_job,
            follow_job,
            replay_job,
            stream_checks_job,
            live_counts_job,
            maintain,
        ],
        sensors=[new_snapshots, follow_upstream, keep_following, dead_runs],
        schedules=[
            daily_content,
            hourly_content,
            refresh_live_counts,
            check_stream,
            daily_maintenance,
        ],
        resources=resources_for(home, compute),
        # A process per step costs more than most steps. Partitions give the parallelism.
        executor=dg.in_process_executor,
    )
