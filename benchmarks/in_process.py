"""The product's own steps, without a command or Dagster around them."""

from contextlib import contextmanager

from resources.settings import load_settings
from wikiedits_assets.ingest.dumps.load import load
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.query.run import open_lake


class _StoppingShort(Pipeline):
    def follow_sources(self, *wiki, **options):
        return 0


@contextmanager
def open_pipeline(home):
    with open_lake(load_settings(home)) as (lake, sql):
        yield Pipeline(lake, sql, sql)


def load_history_only(pipeline, path, as_of=None):
    """Leaves content_current behind, so that its merge can be timed alone."""
    short = _StoppingShort(pipeline.lake, pipeline.engine, pipeline.duckdb)
    load(short, [path], LoadOptions(as_of=as_of, scope="complete"))
