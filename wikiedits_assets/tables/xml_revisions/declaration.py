"""Declares xml_revisions."""

from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.logs.items import LOG_DELAY
from wikiedits_assets.mediawiki.namespaces import NAME_IN_TITLE
from wikiedits_assets.tables.declaration import Declaration, Redactable

DECLARATION = Declaration(
    "xml_revisions",
    XML_REVISIONS,
    group="dumps",
    is_staged=True,
    redactable=Redactable(
        emptied={
            "text": ("revision_sha1", "revision_content_slots"),
            "comment": ("revision_comment",),
            "user": ("user_id", "user_text", "user_is_anonymous"),
            "title_now": ("page_title",),
        },
        flags={
            "text": ("revision_content_is_visible", "revision_has_text"),
            "comment": ("revision_comment_is_visible",),
            "user": ("user_is_visible",),
        },
        also=(
            sql_beside(__file__, "hidden_titles.sql").format(
                name=NAME_IN_TITLE, delay=LOG_DELAY.seconds
            ),
        ),
        time="revision_dt",
        user="user_id",
        drops_suppressed_pages=True,
    ),
)
