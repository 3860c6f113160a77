"""The editor_totals table."""

from wikiedits_assets.lakehouse.schema import BIGINT, STRING, Column, Table
from wikiedits_assets.mediawiki.editors import KINDS
from wikiedits_assets.tables.history.totals import TOTALS, WIKI

_KIND = (
    "event_user_text event_user_is_anonymous event_user_is_temporary "
    "event_user_groups_historical event_user_is_bot_by_historical"
)

EDITOR_TOTALS = Table(
    name="wmf.editor_totals",
    description=(
        "A row for each account, imported name and IP address that has edited, with its totals of "
        "all time. Each snapshot repeats all editors."
    ),
    wiki_column="wiki_db",
    has_snapshots=True,
    key=("user_text",),
    columns=(
        WIKI,
        Column(
            "user_text",
            STRING,
            "Its name now, or its address. The row with none counts all hidden editors together.",
            made_from="event_user_text event_user_text_historical revision_deleted_parts",
        ),
        Column("user_id", BIGINT, "The account's id, if it has one.", made_from="event_user_id"),
        Column(
            "editor_kind",
            STRING,
            "What it was at its last edit.",
            labels=tuple(KINDS),
            made_from=_KIND,
        ),
        Column(
            "person_edits",
            BIGINT,
            "Its edits as a registered person, which leaves out any time as a bot.",
            made_from=_KIND,
        ),
        *TOTALS,
    ),
)
