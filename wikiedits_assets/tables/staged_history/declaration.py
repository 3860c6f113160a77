"""Declares staged_history."""

from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.history.declaration import DECLARATION as HISTORY
from wikiedits_assets.tables.history.tsv.staged import STAGED_HISTORY

DECLARATION = Declaration(
    "staged_history", STAGED_HISTORY, group=None, redactable=HISTORY.redactable
)
