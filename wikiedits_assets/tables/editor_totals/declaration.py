"""Declares editor_totals."""

from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import with_editor_rules
from wikiedits_assets.tables.editor_totals.table import EDITOR_TOTALS
from wikiedits_assets.tables.history.totals import totals_of_history

DECLARATION = totals_of_history(
    EDITOR_TOTALS, lambda: with_editor_rules(sql_beside(__file__, "editor_totals.sql"))
)
