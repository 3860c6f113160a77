"""The page_totals table."""

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, Column, Table
from wikiedits_assets.tables.history.totals import TOTALS, WIKI

PAGE_TOTALS = Table(
    name="wmf.page_totals",
    description=(
        "A row for each page that has edits, with its title and its totals of all time. "
        "Each snapshot repeats all pages."
    ),
    wiki_column="wiki_db",
    has_snapshots=True,
    key=("page_id", "namespace_id", "page_title"),
    columns=(
        WIKI,
        Column(
            "page_id",
            BIGINT,
            "The page's id. Where the source has none, the title tells pages apart.",
            made_from="page_id",
        ),
        Column(
            "namespace_id",
            INT,
            "Its namespace now, or when it was deleted.",
            made_from="page_namespace page_namespace_historical",
        ),
        Column(
            "page_title",
            STRING,
            "Its title then, with underscores and no prefix. Null if the wiki has hidden it.",
            made_from="page_title page_title_historical",
        ),
        Column("is_redirect", BOOLEAN, "Whether it is a redirect.", made_from="page_is_redirect"),
        Column(
            "is_deleted",
            BOOLEAN,
            "Whether all its edits were deleted with it.",
            made_from="revision_is_deleted_by_page_deletion",
        ),
        *TOTALS,
    ),
)
