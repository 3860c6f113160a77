"""Everything that Dagster loads."""

import dagster as dg

from resources.settings import Settings
from wikiedits_assets.defs.assets import content, dumps, edits, trending
from wikiedits_assets.defs.assets.user_tables import user_tables
from wikiedits_assets.defs.jobs import maintenance, staging, tables
from wikiedits_assets.defs.resources import resources_for
from wikiedits_assets.defs.sensors import (
    following,
    housekeeping,
    new_snapshots,
    schedules,
    stale_partitions,
)

_ASSETS = (dumps, edits, content, trending)
_JOBS = (staging, tables, maintenance)
_SENSORS = (stale_partitions, following, new_snapshots, housekeeping, schedules)


def definitions(settings: Settings) -> dg.Definitions:
    found = dg.load_definitions_from_modules([*_ASSETS, *_JOBS, *_SENSORS])
    made = dg.Definitions(
        assets=[*edits.made_from_history(), *user_tables(settings.home)],
        resources=resources_for(settings),
        # A process per step costs more than most steps. Partitions give the parallelism.
        executor=dg.in_process_executor,
    )
    return dg.Definitions.merge(found, made)
