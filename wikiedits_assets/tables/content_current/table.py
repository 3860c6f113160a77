"""The content_current table, which has content_history's columns."""

from dataclasses import replace

from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

CONTENT_CURRENT = replace(
    CONTENT_HISTORY,
    name="wmf_content.mediawiki_content_current_v1",
    description="Each existing page's newest revision, with its text.",
    key=("page_id",),
    sorted_by=("page_id",),
    columns=tuple(replace(column, made_from=column.name) for column in CONTENT_HISTORY.columns),
)
