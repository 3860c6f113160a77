"""Blanks, in older history snapshots and in events, what a wiki has hidden since."""

from datetime import datetime
from functools import partial
from pathlib import Path

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.maintenance.context import Done, MaintenanceContext
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.edit_events.blanking import blank_file, files_that_show_the_hidden
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.tables.history.from_tsv import blanked_name
from wikiedits_assets.tables.history.table import HISTORY

_FLAG_BY_COLUMN = {
    "revision_text_sha1": "hides_text",
    "event_comment": "hides_comment",
    **{name: "hides_user" for name in HISTORY.schema.names if name.startswith("event_user_")},
}
_PARTS = """list_filter(['text', 'comment', 'user'], lambda part, n:
    list_contains(revision_deleted_parts, part) OR [hides_text, hides_comment, hides_user][n])"""


def name_hidden(lake: Lakehouse, sql: Session, wiki: str, since: datetime | None) -> None:
    """Names `hidden`: what sources newer than `since` hide."""
    records = [item for item in history_checkpoints(lake).items() if item[0].wiki == wiki]
    newest, checkpoint = records[-1] if records else (None, None)
    sql.register_parquet(
        "newest_history", HISTORY.schema, lake.open(HISTORY).paths(newest) if newest else ()
    )
    sql.register_parquet(
        "content", CONTENT_HISTORY.schema, lake.open(CONTENT_HISTORY).paths((wiki,))
    )
    sql.register_parquet("events", EDIT_EVENTS.schema, lake.open(EDIT_EVENTS).paths())
    sql.materialize_as(
        "hidden",
        f"""SELECT revision_id, bool_or(hides_text) AS hides_text,
            bool_or(hides_comment) AS hides_comment, bool_or(hides_user) AS hides_user
        FROM ({sql_beside(__file__, "hidden.sql")})
        WHERE hidden_dt >= $since GROUP BY revision_id""",
        wiki=wiki,
        history_dt=(checkpoint and checkpoint.complete_until) or datetime.min,
        since=since or datetime.min,
    )


def blank_history(context: MaintenanceContext) -> Done:
    lake, sql, revisions = context.lake, context.sql, 0
    for partition, checkpoint in history_checkpoints(lake).items():
        name_hidden(lake, sql, partition.wiki, checkpoint.complete_until)
        if showing := _showing(sql, lake.open(HISTORY).paths(partition)):
            revisions += sum(showing.values())
            context.publish(partial(_blanked, lake, sql, partition))
    return Done("hidden revisions blanked in history", revisions)


def blank_events(context: MaintenanceContext) -> Done:
    """The follower blanks what the stream says is hidden. A dump or the API may show more."""
    lake, sql, files = context.lake, context.sql, 0

    def blanked(path: str) -> Draft:
        draft = Draft(lake.open(EDIT_EVENTS), ())
        if path in draft.before:
            blank_file(lake, sql, draft, path)
        return draft

    for wiki in events_checkpoint(lake).wikis:
        name_hidden(lake, sql, wiki, since=None)
        sql.materialize_as("hidings", "SELECT $wiki AS wiki_db, * FROM hidden", wiki=wiki)
        while showing := files_that_show_the_hidden(sql, lake.open(EDIT_EVENTS).paths()):
            files += len(showing)
            if context.is_dry_run:
                break
            for path in showing:  # A longer draft would always lose to the follower's next commit.
                context.publish(partial(blanked, path))
    return Done("files of events blanked likewise", files)


def _showing(sql: Session, paths: list[str]) -> dict[str, int]:
    """The files that still show something hidden, and for how many revisions."""
    sql.register_parquet("history", HISTORY.schema, paths, addressed=True)
    counts = sql.rows(
        """SELECT _file, count(*) FROM history JOIN hidden USING (revision_id)
        WHERE (hides_comment AND event_comment IS NOT NULL)
            OR (hides_user AND coalesce(event_user_text, event_user_text_historical) IS NOT NULL)
            OR (hides_text AND revision_text_sha1 IS NOT NULL)
        GROUP BY _file"""
    )
    return {paths[number]: count for number, count in counts}


def _blanked(lake: Lakehouse, sql: Session, partition: Partition) -> Draft:
    draft = Draft(lake.open(HISTORY), partition)
    cells = [f"if({flag}, NULL, {name}) AS {name}" for name, flag in _FLAG_BY_COLUMN.items()]
    cells.append(
        f"if(hides_text IS NULL, revision_deleted_parts, {_PARTS}) AS revision_deleted_parts"
    )
    query = f"SELECT history.* REPLACE ({', '.join(cells)}) FROM history "
    query += "LEFT JOIN hidden USING (revision_id) ORDER BY event_timestamp"
    for path in _showing(sql, draft.paths):
        sql.register_parquet("history", HISTORY.schema, [path])
        (new,) = map(Path, sql.write(HISTORY, query, lake.scratch))
        draft.added.append(str(new.rename(new.with_name(blanked_name(path)))))
        draft.removed.add(path)
    return draft
