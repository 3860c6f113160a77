"""Builds edit_hourly_live, with edit_hourly's own query."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from wikiedits_assets.lakehouse.audit import (
    KNOWN_LABELS,
    UNIQUE_KEY,
    Check,
    Finding,
    repeated_keys,
    unknown_labels,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import name_of
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_hourly.dimensions import edit_hourly_query
from wikiedits_assets.tables.edit_hourly_live.as_history import as_history
from wikiedits_assets.tables.edit_hourly_live.coverage import latest_snapshots, missing_spans
from wikiedits_assets.tables.edit_hourly_live.table import (
    EDIT_HOURLY_LIVE,
    LIVE,
    LiveCheckpoint,
    LiveWiki,
)
from wikiedits_assets.times import FIRST_WIKI_EDIT

NO_MISSING_SPANS = Check(
    "no_missing_spans", "Events cover all the time since each wiki's dumps.", blocking=False
)
CHECKS = (UNIQUE_KEY, KNOWN_LABELS, NO_MISSING_SPANS)


def draft_live_counts(lake: Lakehouse, sql: Session) -> Draft:
    """Each wiki has a file of its own, made anew if its events or its snapshot have changed."""
    draft = Draft(lake.open(EDIT_HOURLY_LIVE), ())
    checkpoint, followed = LiveCheckpoint.stored_in(draft.stored), events_checkpoint(lake).wikis
    snapshots = latest_snapshots(lake, followed)
    for wiki, progress in followed.items():
        partition, base = snapshots.get(wiki, (None, None))
        if checkpoint.wikis.get(wiki) == (made_from := LiveWiki(base=base, batch=progress.batch)):
            continue
        checkpoint.wikis[wiki] = made_from
        paths = sql.write(
            EDIT_HOURLY_LIVE,
            edit_hourly_query(),
            lake.scratch,
            history=as_history(lake, sql, wiki, partition, base),
            wiki=wiki,
            snapshot=LIVE,
            project=project_of(wiki, progress.domain),
            since=datetime.min,
            until=datetime.max,
        )
        draft.added += [str(Path(p).rename(lake.scratch / f"{wiki}.{name_of(p)}")) for p in paths]
        draft.removed |= {path for path in draft.before if name_of(path).startswith(f"{wiki}.")}
    draft.checkpoint = checkpoint.model_dump_json()
    return draft


def audit_live_counts(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    rows = sql.read_parquet(EDIT_HOURLY_LIVE.schema, draft.added or draft.paths)
    yield repeated_keys(sql, EDIT_HOURLY_LIVE, rows)
    yield unknown_labels(sql, EDIT_HOURLY_LIVE, rows)
    lacking = [f"{wiki} lacks {gap}" for wiki, gaps in missing_spans(lake).items() for gap in gaps]
    yield Finding(NO_MISSING_SPANS, "; ".join(lacking) or None)


def current_rows(lake: Lakehouse, sql: Session) -> Relation:
    """The live rows. Those made before a newer snapshot start after its last hour."""
    stored = lake.open(EDIT_HOURLY_LIVE)
    checkpoint, conditions = LiveCheckpoint.stored_in(stored), ["true"]
    for wiki, (_, coverage) in latest_snapshots(lake, checkpoint.wikis).items():
        if checkpoint.wikis[wiki].base != coverage:
            last = max(filter(None, (coverage.last_edit, coverage.complete_until, FIRST_WIKI_EDIT)))
            conditions.append(f"(wiki_db != '{wiki}' OR ts > '{last:%Y-%m-%d %H}:00:00.0')")
    rows = sql.read_parquet(EDIT_HOURLY_LIVE.schema, stored.paths())
    return sql.relation(f"FROM $rows WHERE {' AND '.join(conditions)}", rows=rows)
