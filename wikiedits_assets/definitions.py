"""The code location that workspace.yaml names."""

import dagster as dg

from resources.settings import load_settings
from wikiedits_assets.defs.graph import definitions


@dg.definitions
def defs() -> dg.Definitions:
    return definitions(load_settings())
