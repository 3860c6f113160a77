"""The deleted_revisions table."""

from pydantic import Field

from wikiedits_assets.inputs.staged.upserts import WIKI, LineageCheckpoint
from wikiedits_assets.lakehouse.schema import BIGINT, TIMESTAMP, Column, Table
from wikiedits_assets.mediawiki.xml.reader import REVISIONS

COPIED = (
    *("page_id", "page_namespace_id", "page_title", "page_is_redirect"),
    *("user_id", "user_text", "user_is_anonymous", "user_is_visible"),
    *("revision_id", "revision_parent_id", "revision_dt", "revision_is_minor_edit"),
    *("revision_comment_is_visible", "revision_sha1", "revision_size"),
    "revision_content_is_visible",
)
DELETED_REVISIONS = Table(
    name="wikiedits.deleted_revisions",
    description="The revisions that the lake had of pages that are gone, with no text or summary.",
    wiki_column=WIKI.name,
    key=("revision_id",),
    columns=(
        WIKI,
        *(Column(name, REVISIONS.field(name).type, "As it was last seen.") for name in COPIED),
        Column("seen_dt", TIMESTAMP, "When the page last existed; null if it may have been lost."),
        Column("deleted_dt", TIMESTAMP, "When it was publicly deleted, once that is known."),
        Column("log_id", BIGINT, "The log item that says so."),
    ),
)


class DeletedCheckpoint(LineageCheckpoint):
    changes: dict[str, int] = Field(default_factory=dict)
    """By snapshot, how often the deleted edits changed while it was the newest."""
