"""The edit_events table."""

from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.mediawiki.events.event import EVENT_COLUMNS

EDIT_EVENTS = Table(
    name="wmf.edit_events",
    description="Each edit, move, deletion, hiding and change of tags, once, as it happened.",
    wiki_column=None,
    key=("event_id",),
    pruned_by=("event_dt", "batch", "revision_id", "revision_dt"),
    varied=("event_id", "revision_sha1", "revision_parent_sha1", "revision_comment"),
    columns=EVENT_COLUMNS,
)
