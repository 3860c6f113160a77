"""The trending_entries table."""

from wikiedits_assets.lakehouse.schema import BIGINT, INT, STRING, TIMESTAMP, Column, Table

ALL_WIKIS = "*"
"""Names the list of stories across wikis. No wiki can be called so."""

TRENDING_ENTRIES = Table(
    name="wikiedits.trending_entries",
    description="Each time that a story entered a trending list, with a row for each of its pages.",
    wiki_column=None,
    key=("entry_id", "wiki_db", "title"),
    pruned_by=("entered_dt",),
    columns=(
        Column("entry_id", STRING, "A UUID, which is also the id in the Atom feed."),
        Column("list_name", STRING, "The wiki whose list it entered, or * for that of all wikis."),
        Column("period_hours", INT, "The list's period: 1 or 24."),
        Column("entered_dt", TIMESTAMP, "When, by the events' clock."),
        Column("rank", INT, "The story's place then."),
        Column("edits", INT, "Its surviving edits then, in all languages."),
        Column("editors", INT, "Who made them."),
        Column("page_rank", INT, "From 1, the page that had most of those edits."),
        Column("wiki_db", STRING, "The page's wiki."),
        Column("page_id", BIGINT, "Null where the events have none."),
        Column("title", STRING, "With underscores."),
        Column("url", STRING, "The page's address."),
    ),
)
