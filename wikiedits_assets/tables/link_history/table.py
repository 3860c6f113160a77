"""The link_history table, and the internal one that says which pages it has read."""

from typing import get_args

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP, Column, Table
from wikiedits_assets.mediawiki.wikitext.links import Kind

_WIKI = Column("wiki_id", STRING, "The wiki's name in this lake.")
_PAGE = Column("page_id", BIGINT, "The page whose text held the link.", made_from="page_id")
_TEXT = "revision_content_slots"

LINK_HISTORY = Table(
    name="wmf_content.link_history",
    description=(
        "A row for each stretch of time in which a page's text held a link, for wikis that were "
        "built with `--links`. Links and categories that a template adds are not in it."
    ),
    wiki_column=_WIKI.name,
    key=("page_id", "kind", "target", "is_in_reference", "first_seen_revision_id"),
    pruned_by=("page_id",),
    sorted_by=("page_id",),
    row_bytes="100",
    origin=("first_seen_revision_id", "first_seen_dt"),
    columns=(
        _WIKI,
        _PAGE,
        Column("kind", STRING, "What sort of link it is.", get_args(Kind), _TEXT),
        Column(
            "target_namespace_id",
            INT,
            "The target's namespace; null if it is not on this wiki.",
            made_from=_TEXT,
        ),
        Column(
            "target",
            STRING,
            "A title, spelt as `page_title` is; another wiki's prefix and title; or an address.",
            made_from=_TEXT,
        ),
        Column("domain", STRING, "An external link's host, without `www.`.", made_from=_TEXT),
        Column(
            "is_in_reference",
            BOOLEAN,
            "Whether an external link stands in a `<ref>`. One that does and doesn't has two rows.",
            made_from=_TEXT,
        ),
        Column(
            "added_revision_id",
            BIGINT,
            "The revision that added it; null if the lake lacks the texts that would tell.",
            made_from="revision_id",
        ),
        Column("added_dt", TIMESTAMP, "When that was saved.", made_from="revision_dt"),
        Column(
            "removed_revision_id",
            BIGINT,
            "The first revision whose text lacks it again; null if the page still has it.",
            made_from="revision_id",
        ),
        Column("removed_dt", TIMESTAMP, "When that was saved.", made_from="revision_dt"),
        Column(
            "first_seen_revision_id",
            BIGINT,
            "The first revision in the lake whose text holds it, even if an earlier one added it.",
            made_from="revision_id",
        ),
        Column("first_seen_dt", TIMESTAMP, "When that was saved.", made_from="revision_dt"),
    ),
)

LINK_PAGES = Table(
    name="wikiedits.link_pages",
    description="The pages that link_history has read, including those that have no link.",
    wiki_column=_WIKI.name,
    key=("build", "page_id"),
    columns=(
        _WIKI,
        Column("build", STRING, "The checkpoint of link_history for which the row holds."),
        _PAGE,
        Column("fingerprint", BIGINT, "A hash of the page's title and revisions."),
    ),
)
