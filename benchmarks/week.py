"""A week of the stream, in a few minutes."""

import json
from collections import Counter
from datetime import timedelta
from itertools import islice
from statistics import mean
from unittest.mock import patch

import psutil

from benchmarks.measure import empty_home, processor_seconds, report
from benchmarks.stream import busy_wiki
from resources.settings import load_settings
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.ingest.live.trending import from_stored_events
from wikiedits_assets.lakehouse import streaming
from wikiedits_assets.mediawiki.events.reader import decode
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.tables.edit_events.batch import EventBatch

COMMITS_PER_DAY = 60
SECONDS_BETWEEN_EDITS = 5
"""A tenth of English Wikipedia's pace."""


def one_day(lake, sql, events):
    times, sizes = [], []
    for commit in range(COMMITS_PER_DAY):
        messages = islice(events, 86_400 // SECONDS_BETWEEN_EDITS // COMMITS_PER_DAY)
        batch = EventBatch([event for m in messages for event in decode(json.dumps(m), Counter())])
        batch.covered = {"madewiki": batch.span()}
        times.append(processor_seconds(store_events, lake, sql, batch))
        if commit % 2:
            from_stored_events(lake, sql)
        sizes.append(sum(f.stat().st_size for f in lake.home.glob("warehouse/*/*/metadata/*")))
    return {
        "Commit time, processor ms": 1000 * mean(times),
        "Memory, MiB": psutil.Process().memory_info().rss / 2**20,
        "Metadata, MiB": max(sizes) / 2**20,
    }


def simulated_week():
    """Day 3 is the first on which the tracker has all the days that it looks back on."""
    scaled_down = patch.multiple(
        streaming,
        FULL_FILE_ROWS=streaming.FULL_FILE_ROWS // 10,  # Files add up as at the full pace.
        LONGEST_COMMIT=timedelta(seconds=1),  # About an hour of this week.
    )
    events = busy_wiki(SECONDS_BETWEEN_EDITS)
    with scaled_down, empty_home() as home, open_lake(load_settings(home)) as (lake, sql):
        days = [one_day(lake, sql, events) for _ in range(7)]
    for what in days[0]:
        by_day = ", ".join(f"{day[what]:.3g}" for day in days)
        report(f"{what}: day 7 ÷ day 3", days[6][what] / days[2][what], 1.25, detail=by_day)
