"""A five-minute refresh of edit_hourly_live, a day and a month after the snapshot."""

import os
import sys
from datetime import datetime, timedelta
from statistics import mean

from benchmarks.measure import WIKIEDITS, command, empty_home, processor_seconds, report
from benchmarks.xml_inputs import full_history
from resources.settings import load_settings
from wikiedits_assets.ingest.building.derived import build_live_counts
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint, WikiProgress
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS

START = datetime(2026, 8, 1)
EDITS_PER_SECOND = 2
"""English Wikipedia's pace."""
REFRESHES = 12
"""An hour's, since the one in three that meets a hiding costs up to four times the others."""

# Edit n. One in 20 reverts the edit before it, half have tags, one in 300 is followed by a
# deletion of its page, and one in 1,800 by a hiding of its text.
_EVENTS = """
WITH edits AS (
    SELECT
        n AS revision_id, n - 1 AS revision_parent_id, 'madewiki' AS wiki_db, $batch AS batch,
        $start + to_seconds(n / $pace) AS event_dt, event_dt AS revision_dt,
        n - (n % 20 = 0)::INT AS first, hash(n, 1) % 50000 AS user_id,
        1 + (5e6 * (hash(first) / 2 ** 64) ** 2)::BIGINT AS page_id,
        'Page_' || page_id AS page_title, [0, 0, 0, 1, 2, 4][1 + page_id % 6] AS page_namespace_id,
        page_namespace_id = 0 AS page_is_content, page_id % 25 = 0 AS page_is_redirect,
        md5((n - 2 * (n % 20 = 0)::INT)::TEXT) AS revision_sha1,
        md5((n - 1)::TEXT) AS revision_parent_sha1,
        (hash(n, 2) % 400)::INT - 100 AS revision_bytes_diff,
        'Editor ' || user_id AS user_text, user_id % 7 = 0 AS user_is_anonymous,
        false AS user_is_temporary, if(user_id % 9 = 0, ['*', 'sysop'], ['*']) AS user_groups,
        user_id % 20000 AS user_edit_count,
        $start - to_days((user_id % 4000)::INT) AS user_registration_dt
    FROM range($first, $last) AS numbers (n)
)
SELECT *, uuid()::TEXT AS event_id FROM (
    SELECT *, 'edit' AS event_kind FROM edits
    UNION ALL BY NAME
    SELECT wiki_db, batch, event_dt, revision_id, page_id, 'tags' AS event_kind,
        [if(revision_id % 3 = 0, 'visualeditor', 'mobile web edit')] AS revision_tags
    FROM edits WHERE revision_id % 2 = 0
    UNION ALL BY NAME
    SELECT wiki_db, batch, event_dt, page_id, page_title, 'delete' AS event_kind
    FROM edits WHERE revision_id % 300 = 7
    UNION ALL BY NAME
    SELECT wiki_db, batch, event_dt, revision_id, page_id, 'visibility' AS event_kind,
        false AS text_is_visible
    FROM edits WHERE revision_id % 1800 = 9
) ORDER BY event_dt"""

_JOB = """
from resources.settings import load_settings
from wikiedits_assets.defs.graph import definitions
definitions(load_settings()).resolve_job_def("unpartitioned_tables").execute_in_process()"""


def add_events(lake, sql, span, pace=EDITS_PER_SECOND):
    """Straight into the table, in files as large as compaction leaves them."""
    draft = Draft(lake.open(EDIT_EVENTS), ())
    checkpoint = EventsCheckpoint.stored_in(draft.stored)
    progress = checkpoint.wikis.setdefault("madewiki", WikiProgress(since=START, watermark=START))
    first = int((progress.watermark - START).total_seconds() * pace)
    last = first + int(span.total_seconds() * pace)
    progress.watermark, progress.batch = progress.watermark + span, progress.batch + 1
    given = {"start": START, "pace": pace, "batch": progress.batch}
    for n in range(first, last, 35_000):
        edits = {"first": n, "last": min(last, n + 35_000)}
        draft.added += sql.write(EDIT_EVENTS, _EVENTS, lake.scratch, **edits, **given)
    draft.checkpoint = checkpoint.model_dump_json()
    draft.commit()


def on_day(day, pace=EDITS_PER_SECOND, dump=None):
    """Processor seconds for a full count, a refresh, and a refresh in a run of its own."""
    with empty_home() as home:
        if dump:
            command(WIKIEDITS, "load", dump, "--wiki", "madewiki", "--as-of", str(START), home=home)
        with open_lake(load_settings(home)) as (lake, sql):
            pipeline, alone, as_run = Pipeline(lake, sql, sql), [], []
            add_events(lake, sql, timedelta(days=day), pace)
            full = processor_seconds(build_live_counts, pipeline)
            for _ in range(REFRESHES):
                add_events(lake, sql, timedelta(minutes=5), pace)
                alone.append(processor_seconds(build_live_counts, pipeline))
            for _ in range(REFRESHES):
                add_events(lake, sql, timedelta(minutes=5), pace)
                start = sum(os.times()[2:4])  # Of child processes.
                command(sys.executable, "-c", _JOB, home=home)
                as_run.append(sum(os.times()[2:4]) - start)
            return full, mean(alone), mean(as_run)


def day_30_against_day_1(**wiki):
    (_, first_alone, first), (full, last_alone, last) = on_day(1, **wiki), on_day(30, **wiki)
    detail = f"{last:.1f} s against {first:.1f} s"
    report("A run that refreshes the live counts, day 30 ÷ day 1", last / first, 1.5, detail=detail)
    detail = f"{last_alone:.2f} s against {first_alone:.2f} s; a full count takes {full:.1f} s"
    report("The same, less the run's start-up", last_alone / first_alone, 1.5, detail=detail)


def after_an_xml_snapshot():
    """Such a wiki is always counted in full. It has 326,000 revisions, and 4,320 more a day."""
    day_30_against_day_1(pace=0.05, dump=full_history(10**9))
