"""The code location that workspace.yaml names."""

import dagster as dg

from resources.settings import load_settings
from wikiedits_assets.defs.graph import asset_graph
from wikiedits_assets.defs.launchpad import add_wiki, load_files
from wikiedits_assets.demo.job import build_demo


@dg.definitions
def defs() -> dg.Definitions:
    launchpad = dg.Definitions(jobs=[add_wiki, load_files, build_demo])
    return dg.Definitions.merge(asset_graph(load_settings().home), launchpad)
