"""Staging and building as the assets do it, without Dagster, whose runs would slow the suite."""

from dataclasses import replace
from functools import partial

from resources.dump_site import DumpSite
from resources.errors import each_in_turn
from resources.settings import load_settings
from wikiedits_assets.ingest.building.content import build_content_history
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.ingest.building.history import build_history
from wikiedits_assets.ingest.dumps import build as from_site
from wikiedits_assets.ingest.dumps import load as from_files
from wikiedits_assets.ingest.plan import build_in_turn, stale_partitions
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.discovery import declarations


def load(pipeline, paths, options, only=None):
    return _stage_and_build(pipeline, lambda own: from_files.load(own, paths, options), only)


def build(pipeline, site, wikis, **options):
    return _stage_and_build(pipeline, lambda own: from_site.build(own, site, wikis, **options))


def load_history_only(pipeline, paths, options):
    """A load that stops short of the tables that are made from another."""
    return load(pipeline, paths, options, only=("history", "content_history"))


def build_stale(pipeline, wikis, only=None):
    """Returns how many partitions were built."""
    lake = replace(pipeline.lake, settings=load_settings(pipeline.lake.home))
    pipeline = replace(pipeline, lake=lake)

    def plan():
        stale = (one for wiki in wikis for one in stale_partitions(lake, wiki, checks_files=True))
        return [one for one in stale if one.asset in (only or declarations())]

    def run(together):
        for stale in together:
            if stale.asset == "history":
                build_history(pipeline, DumpSite(lake.settings), Partition(*stale.partition), True)
            elif stale.asset == "content_history":
                build_content_history(pipeline, *stale.partition, if_stale=True)
            else:
                build_from_upstream(pipeline, stale.asset, stale.partition, if_stale=True)

    return build_in_turn(lake, plan, run)


def _stage_and_build(pipeline, stage, only=None):
    staging = partial(stage, replace(pipeline, claim=(wikis := []).append))
    return each_in_turn([staging, lambda: build_stale(pipeline, dict.fromkeys(wikis), only)])[0]
