"""Keeps edit_hourly_live equal to a count of all the events since each wiki's snapshot."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pyarrow as pa

from wikiedits_assets.lakehouse.audit import (
    KNOWN_LABELS,
    UNIQUE_KEY,
    Check,
    Finding,
    repeated_keys,
    unknown_labels,
)
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.merge import MAX_DELETED_SHARE, MAX_SMALL_FILES
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, INT
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import DataPath, name_of
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.lakehouse.streaming import FULL_FILE_ROWS
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly_live.coverage import latest_snapshots, missing_spans
from wikiedits_assets.tables.edit_hourly_live.cube import Cube
from wikiedits_assets.tables.edit_hourly_live.events import Events, event_counts
from wikiedits_assets.tables.edit_hourly_live.increment import changed_rows
from wikiedits_assets.tables.edit_hourly_live.table import (
    EDIT_HOURLY_LIVE,
    LiveCheckpoint,
    LiveWiki,
)
from wikiedits_assets.times import FIRST_WIKI_EDIT

NO_MISSING_SPANS = Check(
    "no_missing_spans", "Events cover all the time since each wiki's dumps.", blocking=False
)
CHECKS = (UNIQUE_KEY, KNOWN_LABELS, NO_MISSING_SPANS)
MAX_NEW_SHARE, MAX_NEW_EVENTS = 0.1, 20_000
"""With more of a wiki's events new, counting all is quicker than amending."""

# Asked apart, each of the three skips most of the files or columns.
_SUMMARY = """SELECT
    (SELECT count(wiki_db) FROM $events),
    (SELECT count(wiki_db) FROM $later),
    (SELECT event_kind FROM $events WHERE event_kind = 'tags' LIMIT 1) IS NOT NULL"""


def draft_live_counts(lake: Lakehouse, sql: Session, code_version: str) -> Draft:
    """Counts each wiki whose events, snapshot, list or code changed. Each has files of its own."""
    draft, stored_events = Draft(lake.open(EDIT_HOURLY_LIVE), ()), lake.open(EDIT_EVENTS)
    checkpoint = LiveCheckpoint.stored_in(draft.stored)
    if draft.before.keys() - {path for wiki in checkpoint.wikis for path in _files_of(draft, wiki)}:
        draft.clear()  # Another engine has rewritten the files, and may have mixed the wikis.
        checkpoint = LiveCheckpoint()
    followed = EventsCheckpoint.stored_in(stored_events).wikis
    cubes = {cube.wiki: cube for cube in Cube.of(lake, sql, followed)}
    # A wiki with no new events may have lost old ones. One query serves all such wikis.
    starts = {wiki: cube.since for wiki, cube in cubes.items()}
    kept = cache(lambda: event_counts(sql, stored_events, starts))
    for wiki, cube in cubes.items():
        progress, base = followed[wiki], cube.base
        layout = digest(cube.project, code_version, sorted(cube.listed.items()))
        last = checkpoint.wikis.get(wiki)
        if last and (last.base, last.redactions, last.layout) != (
            base,
            progress.redactions,
            layout,
        ):
            last = None
        if last and last.batch == progress.batch and last.events == kept().get(wiki, 0):
            continue
        events = cube.events(stored_events)
        later = events.after_batch(last.batch if last else 0)
        count, new, has_tags = sql.row(_SUMMARY, events=events.rows, later=later)
        # Events that have expired, or the first tags, change rows that no new event is about.
        is_intact = last and (last.events, last.has_tags) == (count - new, has_tags)
        # Where editors' counts carry on from a snapshot, one page's rows depend on other pages.
        may_amend = is_intact and not cube.continues_editor_counts
        is_few = new <= min(MAX_NEW_SHARE * count, MAX_NEW_EVENTS)
        if not (last and may_amend and is_few and _amend(draft, cube, events, last)):
            draft.removed.update(_files_of(draft, wiki))
            _add(draft, cube, cube.count(cube.history(events.rows)))
        checkpoint.wikis[wiki] = LiveWiki(
            base=base,
            batch=progress.batch,
            redactions=progress.redactions,
            events=count,
            has_tags=has_tags,
            layout=layout,
        )
    draft.checkpoint = checkpoint.model_dump_json()
    return draft


def _amend(draft: Draft, cube: Cube, events: Events, last: LiveWiki) -> bool:
    """Marks the changed rows as deleted, and writes small and worn files again with the new rows.

    Returns False, having done nothing, where a full count would be quicker.
    """
    sql, schema, paths = cube.sql, EDIT_HOURLY_LIVE.schema, _files_of(draft, cube.wiki)
    stored = sql.read_parquet(schema, paths, addressed=True)
    if not (changes := changed_rows(cube, events, stored, last.batch, last.has_tags)):
        return False
    query = "SELECT _file, list(_pos) FROM $changes WHERE _file IS NOT NULL GROUP BY _file"
    leaving = {paths[file]: positions for file, positions in sql.rows(query, changes=changes)}
    small = [path for path in paths if draft.before[path].record_count < FULL_FILE_ROWS]
    rewritten = set(small if len(small) > MAX_SMALL_FILES else ())
    for path, positions in leaving.items():
        left = draft.live_rows(path) - len(positions)
        if left < (1 - MAX_DELETED_SHARE) * draft.before[path].record_count:
            rewritten.add(path)
        elif path not in rewritten:
            draft.mark_deleted(path, pa.array(positions, BIGINT))
    draft.removed |= rewritten
    rows = sql.relation(
        """FROM $changes WHERE edit_count > 0 UNION ALL BY NAME
        FROM $stored ANTI JOIN $changes USING (_file, _pos) WHERE _file IN (FROM $files)""",
        changes=changes,
        stored=stored,
        files=sql.from_arrow(pa.table({"n": pa.array(map(paths.index, rewritten), INT)})),
    )
    _add(draft, cube, rows)
    return True


def _files_of(draft: Draft, wiki: str) -> list[DataPath]:
    return [path for path in draft.before if name_of(path).startswith(f"{wiki}.")]


def _add(draft: Draft, cube: Cube, rows: Relation) -> None:
    scratch = cube.lake.scratch
    for path in cube.sql.write(EDIT_HOURLY_LIVE, "FROM $rows ORDER BY ts", scratch, rows=rows):
        draft.added.append(str(Path(path).rename(scratch / f"{cube.wiki}.{name_of(path)}")))


def audit_live_counts(lake: Lakehouse, sql: AnySession, draft: Draft) -> Iterator[Finding]:
    rows = sql.read_parquet(EDIT_HOURLY_LIVE.schema, draft.paths)
    if draft.added:  # Only the hours that have changed.
        added = sql.read_parquet(EDIT_HOURLY_LIVE.schema, draft.added)
        rows = sql.relation(
            "FROM $rows SEMI JOIN $added USING (wiki_db, ts)", rows=rows, added=added
        )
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
