"""Declares wikistats_monthly."""

from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import with_editor_rules
from wikiedits_assets.tables.history.derived import derived_from_history
from wikiedits_assets.tables.wikistats_monthly.checks import CHECKS, audit_wikistats
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY

DECLARATION = derived_from_history(
    WIKISTATS_MONTHLY,
    lambda: with_editor_rules(sql_beside(__file__, "wikistats_monthly.sql")),
    checks=CHECKS,
    audit=audit_wikistats,
    also_reads=("edit_hourly",),
    sliced_by=("month", 1_000_000),  # Whole months, as an editor is counted once in each.
)
