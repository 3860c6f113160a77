"""The history table."""

from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.mediawiki.tsv.columns import HISTORY_COLUMNS

HISTORY = Table(
    name="wmf.mediawiki_history",
    description=(
        "Every revision, page and user event of a wiki. The actor (event_user_*) did it; the "
        "subject (user_*) is whom a user event is about. Each snapshot repeats all history."
    ),
    wiki_column="wiki_db",
    has_snapshots=True,
    pruned_by=("event_timestamp", "page_id", "revision_id"),
    looked_up_by=("page_id", "event_user_text", "event_user_text_historical"),
    varied=("event_comment", "page_title", "page_title_historical", "revision_text_sha1"),
    columns=HISTORY_COLUMNS,
)
