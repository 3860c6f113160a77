"""The trending_pages table."""

from dataclasses import dataclass

from wikiedits_assets.lakehouse.schema import BIGINT, INT, STRING, TIMESTAMP, Column, Table

TRENDING_PAGES = Table(
    name="wikiedits.trending_pages",
    description="The Wikidata items and summaries of busy pages, cached for the trending lists.",
    wiki_column=None,
    key=("wiki_db", "title", "kind", "asked_dt"),
    pruned_by=("asked_dt",),
    columns=(
        Column("wiki_db", STRING, "The wiki's name in this lake."),
        Column("page_id", BIGINT, "Null where the events have none."),
        Column("title", STRING, "With underscores."),
        Column("kind", STRING, "What the API was asked for.", labels=("item", "summary")),
        Column("asked_dt", TIMESTAMP, "When it was asked, by the events' clock."),
        Column("known_dt", TIMESTAMP, "The time of the first list that uses the answer."),
        Column("wikidata_item", STRING, "Such as Q42; null if the page has none."),
        Column("description", STRING, "A few words on the page's subject."),
        Column("extract", STRING, "Its first sentences, as plain text."),
        Column("thumbnail_url", STRING, "The address of its image."),
        Column("thumbnail_width", INT, "In pixels."),
        Column("thumbnail_height", INT, "In pixels."),
    ),
)


@dataclass(frozen=True)
class Summary:
    description: str | None
    extract: str | None
    thumbnail_url: str | None
    thumbnail_width: int | None
    thumbnail_height: int | None
