"""The trending_entries table."""

from wikiedits_assets.lakehouse.schema import BIGINT, INT, STRING, TIMESTAMP, Column, Table

ALL_WIKIS = "*"
"""Names the list of stories across wikis. No wiki can be called so."""

TRENDING_ENTRIES = Table(
    name="wikiedits.trending_entries",
    description="A story's place on a list, with a row for each of its pages: as it enters, as it "
    "rises or gains a page, and every five minutes.",
    wiki_column=None,
    key=("entry_id", "entered_dt", "page_rank"),
    pruned_by=("entered_dt",),
    columns=(
        Column("entry_id", STRING, "A UUID, which is also the id in the Atom feed."),
        Column("list_name", STRING, "The wiki whose list it was on, or * for that of all wikis."),
        Column("period_hours", INT, "The list's period: 1 or 24."),
        Column("entered_dt", TIMESTAMP, "The list's time, by the events' clock."),
        Column("rank", INT, "The story's place then."),
        Column("edits", INT, "Its surviving edits then, in all languages."),
        Column("editors", INT, "Who made them."),
        Column("page_rank", INT, "From 1, the page that had most of those edits."),
        Column("wiki_db", STRING, "The page's wiki."),
        Column("page_id", BIGINT, "Null where the events have none."),
        Column("title", STRING, "With underscores. It is kept only for a page with no id."),
        Column("url", STRING, "Null in new rows: the events give the address."),
        Column("first_edit_dt", TIMESTAMP, "The story's first counted edit."),
    ),
)
