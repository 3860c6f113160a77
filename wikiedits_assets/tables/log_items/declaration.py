"""Declares log_items."""

from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.declaration import Declaration, Redactable

DECLARATION = Declaration(
    "log_items",
    LOG,
    group=None,
    redactable=Redactable(
        emptied={
            "comment": ("comment",),
            "user": ("actor_id", "actor_text"),
            "action": (
                "event_entity",
                "event_type",
                "namespace",
                "name",
                "new_namespace",
                "new_name",
            ),
        },
        also=(sql_beside(__file__, "hidden_items.sql"),),
        time="log_dt",
        user="actor_id",
    ),
)
