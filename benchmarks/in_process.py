"""The product's own steps, without a command or Dagster around them."""

from contextlib import contextmanager

from resources.settings import load_settings
from tests.support import building
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.query.run import open_lake


@contextmanager
def open_pipeline(home):
    with open_lake(load_settings(home)) as (lake, sql):
        yield Pipeline(lake, sql, sql)


def load_history_only(pipeline, path, as_of=None):
    """Leaves content_current behind, so that its merge can be timed alone."""
    building.load_history_only(pipeline, [path], LoadOptions(as_of=as_of, scope="complete"))
