"""The ledger's table: what each wiki has hidden, kept after the sources that said so are gone."""

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP, Column, Table

REDACTIONS = Table(
    name="wikiedits.redactions",
    description="The ids of what each wiki has hidden, and of what it has shown again.",
    wiki_column="wiki_db",
    columns=(
        Column("wiki_db", STRING, "The wiki's name in this lake."),
        Column("entity", STRING, "What it is about.", labels=("revision", "page", "user", "log")),
        Column(
            "part",
            STRING,
            "What is hidden of that.",
            labels=("text", "comment", "user", "page", "action"),
        ),
        Column("revision_id", BIGINT, "The revision, or one of the page's."),
        Column("page_id", BIGINT, "The page, or the one that the log item is about."),
        Column("user_id", BIGINT, "The account, or the one that the log item is about."),
        Column("log_id", BIGINT, "The log item."),
        Column("event_dt", TIMESTAMP, "The time of that revision or log item, if it is known."),
        Column("title_hash", STRING, "The MD5 of the page's title, for rows that have no page id."),
        Column("name_hash", STRING, "The same, or of a moved page's, with the namespace's number."),
        Column("is_hidden", BOOLEAN, "False where a source shows it."),
        Column(
            "as_of", TIMESTAMP, "The latest that a hiding can be, or the earliest for a showing."
        ),
        Column("source", INT, "The number of the dump that shows it. Dropping that voids the row."),
    ),
)
SUBJECT = "entity, part, revision_id, page_id, user_id, log_id, event_dt, title_hash, name_hash"
"""The columns that say what a row is about."""
