"""Declares log_items."""

from wikiedits_assets.inputs.log_table import LOG
from wikiedits_assets.tables.declaration import Declaration, Redactable

DECLARATION = Declaration(
    "log_items",
    LOG,
    group=None,
    redactable=Redactable(
        emptied={
            "comment": ("comment",),
            "user": ("actor_id", "actor_text"),
            "page": (
                "event_entity",
                "event_type",
                "namespace",
                "name",
                "new_namespace",
                "new_name",
            ),
        },
        also="""SELECT _file, _pos, unnest(['comment', 'user', 'page']) AS part
            FROM (FROM $rows WHERE namespace IS NOT NULL)
            SEMI JOIN $hidden ON subject_id = page_id""",
    ),
)
