"""The trending_snapshot table."""

from wikiedits_assets.lakehouse.schema import (
    BIGINT,
    BOOLEAN,
    DOUBLE,
    INT,
    STRING,
    STRINGS,
    TIMESTAMP,
    Column,
    Table,
)

TRENDING_SNAPSHOT = Table(
    name="wmf.trending_snapshot",
    description="Each wiki's trending lists for the last hour and the last day, every 20 seconds.",
    wiki_column=None,
    key=("wiki_db", "snapshot_dt", "period_hours", "rank"),
    pruned_by=("snapshot_dt",),
    columns=(
        Column("wiki_db", STRING, "The wiki's name in this lake.", made_from="wiki_db"),
        Column(
            "snapshot_dt", TIMESTAMP, "The list's time, by the events' clock.", made_from="event_dt"
        ),
        Column("period_hours", INT, "How far back edits count: 1 or 24."),
        Column("rank", INT, "From 1, the most trending."),
        Column("page_id", BIGINT, "Null where the events have none.", made_from="page_id"),
        Column("title", STRING, "With underscores.", made_from="page_title"),
        Column("score", DOUBLE, "Higher is more trending."),
        Column(
            "edits",
            INT,
            "People's edits, less reverts and the edits that those undid.",
            made_from="event_kind user_is_bot",
        ),
        Column(
            "reverts", INT, "Reverts, bots' included.", made_from="revert_evidence revision_sha1"
        ),
        Column(
            "anonymous_edits",
            INT,
            "Edits by addresses and temporary accounts.",
            made_from="user_is_anonymous user_is_temporary",
        ),
        Column("editors", INT, "Who made the edits.", made_from="user_text"),
        Column("views", BIGINT, "People's views on the newest day known; null if none is."),
        Column(
            "is_new",
            BOOLEAN,
            "Whether the page was created, or moved into the articles, in the last day.",
            made_from="event_kind",
        ),
        Column("updated_dt", TIMESTAMP, "Its last edit.", made_from="event_dt"),
        Column("raised_by", STRINGS, "What raised the score."),
        Column("lowered_by", STRINGS, "What lowered it."),
        Column("url", STRING, "The page's address.", made_from="page_url"),
    ),
)
