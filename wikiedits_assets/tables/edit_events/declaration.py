"""Declares edit_events."""

from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY
from wikiedits_assets.mediawiki.namespaces import NAME_IN_TITLE
from wikiedits_assets.tables.declaration import Declaration, Redactable
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS


def _without_wiki(stored: str, wiki: str) -> str:
    checkpoint = EventsCheckpoint.model_validate_json(stored)
    checkpoint.wikis.pop(wiki, None)
    checkpoint.problems.pop(wiki, None)
    checkpoint.retries.pop(wiki, None)
    return checkpoint.model_dump_json()


DECLARATION = Declaration(
    "edit_events",
    EDIT_EVENTS,
    group="live",
    redactable=Redactable(
        emptied={
            "text": ("revision_sha1",),
            "parent_text": ("revision_parent_sha1",),
            "comment": ("revision_comment",),
            "user": (
                *("user_id", "user_text", "user_groups", "user_edit_count"),
                *("user_registration_dt", "user_first_edit_dt"),
            ),
            "first_edit": ("user_first_edit_dt",),
            "page": ("page_title", "page_url", "prior_page_title", "page_wikidata_item"),
            "title_now": ("page_title", "page_url"),
            "title_then": ("prior_page_title",),
        },
        also=(
            """SELECT _file, _pos, 'parent_text' AS part FROM $rows AS child
            JOIN $hidden_revisions AS hidden ON child.revision_parent_id = hidden.revision_id
            WHERE part = 'text'""",
            # The time of an editor's first edit would name them as its hidden author.
            """SELECT _file, _pos, 'first_edit' AS part FROM $rows AS later
            JOIN $hidden_revisions AS hidden ON later.user_first_edit_dt = hidden.event_dt
            WHERE part = 'user'""",
            sql_beside(__file__, "hidden_titles.sql").format(
                name=NAME_IN_TITLE, delay=LOG_DELAY.seconds
            ),
        ),
        time="revision_dt",
        user="user_id",
        title="page_title",
    ),
    without_wiki=_without_wiki,
)
