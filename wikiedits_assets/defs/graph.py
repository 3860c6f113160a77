"""Everything that Dagster loads."""

import dagster as dg

from resources.settings import Settings
from wikiedits_assets.defs import (
    dead_runs,
    following,
    keeping_up,
    launchpad,
    maintenance,
    new_snapshots,
)
from wikiedits_assets.defs.assets import dump_files, table_assets
from wikiedits_assets.defs.resources import resources_for

_MODULES = (launchpad, keeping_up, new_snapshots, following, maintenance, dead_runs)


def definitions(settings: Settings) -> dg.Definitions:
    found = dg.load_definitions_from_modules(_MODULES, resources=resources_for(settings))
    # A process per step costs more than most steps. Partitions give the parallelism.
    assets = dg.Definitions(assets=[dump_files, *table_assets()], executor=dg.in_process_executor)
    return dg.Definitions.merge(found, assets)
