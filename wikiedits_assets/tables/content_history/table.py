"""The content_history table."""

from dataclasses import replace

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP, Column, Table
from wikiedits_assets.mediawiki.xml.reader import SLOTS

_COPIED = (
    Column("page_id", BIGINT, "The page's id."),
    Column("page_namespace_id", INT, "The page's namespace now."),
    Column("page_title", STRING, "Its title now, with the namespace's prefix and underscores."),
    Column("page_redirect_target", STRING, "The title that it now redirects to, if any."),
    Column("user_id", BIGINT, "The editor's id: null if anonymous or hidden, 0 if imported."),
    Column("user_text", STRING, "The editor's name or address; null if hidden."),
    Column("user_is_visible", BOOLEAN, "False if the wiki hides the editor."),
    Column("revision_id", BIGINT, "The revision's id."),
    Column("revision_parent_id", BIGINT, "The revision before it, if the source names one."),
    Column("revision_dt", TIMESTAMP, "When it was saved."),
    Column("revision_is_minor_edit", BOOLEAN, "Whether the editor marked it as minor."),
    Column("revision_comment", STRING, "The edit summary; null if hidden."),
    Column("revision_comment_is_visible", BOOLEAN, "False if the wiki hides the summary."),
    Column("revision_sha1", STRING, "The SHA-1 of its slots, in base 36; null if hidden."),
    Column("revision_size", BIGINT, "The bytes in its slots, as the wiki counts them."),
    Column("revision_content_slots", SLOTS, "Its content by role. Wikitext is in `main`."),
    Column("revision_content_is_visible", BOOLEAN, "False if the wiki hides the text."),
)
COLUMNS = (
    Column("wiki_id", STRING, "The wiki's name in this lake."),
    *(replace(column, made_from=column.name) for column in _COPIED),
    Column(
        "row_content_update_dt",
        TIMESTAMP,
        "The date of the source that gave the text; null while the row has none.",
    ),
    Column("row_visibility_update_dt", TIMESTAMP, "Likewise for what is hidden."),
    Column("row_move_update_dt", TIMESTAMP, "Likewise for the page and its title."),
)
SLOTS_COLUMN = "revision_content_slots"
NARROW_COLUMNS = [column.name for column in COLUMNS if column.name != SLOTS_COLUMN]

CONTENT_HISTORY = Table(
    name="wmf_content.mediawiki_content_history_v1",
    description="Every revision of every existing page, with its text.",
    wiki_column="wiki_id",
    key=("revision_id",),
    pruned_by=("page_id", "revision_id", "revision_dt"),
    sorted_by=("page_id", "revision_dt", "revision_id"),
    large_column=SLOTS_COLUMN,
    row_bytes="revision_size",
    varied=("revision_comment", "revision_sha1", "page_redirect_target"),
    columns=COLUMNS,
)
