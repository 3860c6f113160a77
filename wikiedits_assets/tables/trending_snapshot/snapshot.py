"""Stores the lists of every wiki whose watermark has moved."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import partial

import pyarrow as pa
from pydantic import TypeAdapter

from wikiedits_assets.lakehouse.audit import Check, Finding, write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.streaming import keep_up
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.trending_snapshot.lists import track
from wikiedits_assets.tables.trending_snapshot.page_views import ViewCache
from wikiedits_assets.tables.trending_snapshot.table import TRENDING_SNAPSHOT

SECONDS_BETWEEN_SNAPSHOTS = 20
PERIODS = (1, 24)
RETENTION = timedelta(days=7)
RANKS = Check("ranks", "Each list counts from 1 by falling score, a page once.", blocking=True)

_TAKEN = TypeAdapter(dict[str, datetime])


def take_snapshot(lake: Lakehouse, sql: Session, views: ViewCache | None) -> Finding:
    outcome = write_audit_publish(partial(_draft, lake, sql, views), partial(audit_lists, sql))
    assert outcome
    taken = _TAKEN.validate_json(outcome.draft.checkpoint or "{}")
    oldest_kept = {wiki: datetime.combine(at - RETENTION, time()) for wiki, at in taken.items()}
    keep_up(lake, sql, TRENDING_SNAPSHOT, oldest_kept)
    return outcome.findings[0]


def _draft(lake: Lakehouse, sql: Session, views: ViewCache | None) -> Draft:
    draft, events = Draft(lake.open(TRENDING_SNAPSHOT), ()), events_checkpoint(lake)
    taken, rows = _TAKEN.validate_json(draft.checkpoint or "{}"), []
    for wiki, progress in events.wikis.items():
        if (at := progress.watermark) <= taken.get(wiki, datetime.min):
            continue
        taken[wiki], tracked = at, track(lake, sql, wiki, at)
        if views and events.is_public(wiki):
            titles = [entry.title for hours in PERIODS for entry in tracked.list_for(hours).entries]
            # A day's views load some hours after it ends, so stored ones are renewed at noon.
            is_due = at.hour == 12
            asked = [title for title in titles if is_due or title not in tracked.views]
            known = views.known(project_of(wiki), asked, at.date())
            tracked = replace(tracked, views={**tracked.views, **known})
        rows += [
            {"wiki_db": wiki, "snapshot_dt": at, "period_hours": hours, **vars(entry)}
            for hours in PERIODS
            for entry in tracked.list_for(hours).entries
        ]
    sql.register_arrow("lists", pa.Table.from_pylist(rows, TRENDING_SNAPSHOT.schema))
    draft.added = sql.write(TRENDING_SNAPSHOT, "FROM lists", lake.scratch)
    draft.checkpoint = _TAKEN.dump_json(taken).decode()
    return draft


def audit_lists(sql: AnySession, draft: Draft) -> list[Finding]:
    sql.register_parquet("new_lists", TRENDING_SNAPSHOT.schema, list(map(str, draft.added)))
    faulty = sql.value(
        """SELECT count(*) FROM (
            SELECT 1 FROM new_lists GROUP BY wiki_db, period_hours
            HAVING list(rank ORDER BY score DESC, rank) != range(1, count(*) + 1)
                OR count(DISTINCT coalesce(page_id::VARCHAR, title)) != count(*)
        )"""
    )
    return [RANKS.counted(faulty, "Lists whose ranks are wrong")]
