"""Declares content_current, and the views over both content tables."""

from wikiedits_assets.tables.content_current.checks import CHECKS, audit_current
from wikiedits_assets.tables.content_current.merge import draft_current
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_current.views import VIEWS
from wikiedits_assets.tables.content_history.declaration import REDACTABLE
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.declaration import Declaration

DECLARATION = Declaration(
    "content_current",
    CONTENT_CURRENT,
    group="content",
    upstream=("content_history",),
    partition_set="wikis",
    checks=CHECKS,
    audit=audit_current,
    made_from=CONTENT_HISTORY,
    draft=draft_current,
    redactable=REDACTABLE,
    views=VIEWS,
)
