"""The revision_changes table."""

from dataclasses import replace

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRINGS, Column, Table
from wikiedits_assets.tables.content_history.table import COLUMNS

COPIED = (
    "page_id",
    "page_namespace_id",
    "page_title",
    "user_id",
    "user_text",
    "revision_id",
    "revision_parent_id",
    "revision_dt",
    "row_content_update_dt",
)
"""As in content_history. A page is worked out again when any of these differs there."""

_FROM_TEXT = (
    Column(
        "base_revision_id",
        BIGINT,
        "What it is compared with: the page's last earlier revision that has text. "
        "Null for the first, which is compared with an empty page.",
    ),
    Column("passages_added", STRINGS, "The stretches of text that it added, in page order."),
    Column("passages_removed", STRINGS, "Those that it removed. A moved passage is in both."),
    Column("word_count", INT, "The words in its text."),
    Column("words_added", INT, "The words in `passages_added`."),
    Column("words_removed", INT, "The words in `passages_removed`."),
    Column("words_new", INT, "The added words that were not moved, copied or restored."),
    Column("words_surviving", INT, "The new words that the page's latest text still has."),
    Column(
        "is_by_line",
        BOOLEAN,
        "True if some lines were too long to compare by words, and count as replaced whole.",
    ),
)
CHANGE_COLUMNS = tuple(column.name for column in _FROM_TEXT)

REVISION_CHANGES = Table(
    name="wmf_content.revision_changes",
    description=(
        "What each revision added and removed, for wikis that were built with `--changes`. "
        "From `base_revision_id` on, columns are null if the revision's text is hidden or absent."
    ),
    wiki_column="wiki_id",
    key=("revision_id",),
    pruned_by=("page_id", "revision_id", "revision_dt"),
    sorted_by=("page_id", "revision_dt", "revision_id"),
    large_column="passages_added",
    row_bytes="8 * coalesce(words_added + words_removed, 0)",
    varied=("passages_added", "passages_removed"),
    columns=(
        *(replace(c, made_from=c.name) for c in COLUMNS if c.name in ("wiki_id", *COPIED)),
        *(replace(column, made_from="revision_content_slots") for column in _FROM_TEXT),
    ),
)
