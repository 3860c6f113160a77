"""Declares wikistats_monthly."""

from pathlib import Path

from wikiedits_assets.tables.history.derived import derived_from_history
from wikiedits_assets.tables.wikistats_monthly.checks import CHECKS, audit_wikistats
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY

DECLARATION = derived_from_history(
    WIKISTATS_MONTHLY,
    Path(__file__).with_name("wikistats_monthly.sql"),
    checks=CHECKS,
    audit=audit_wikistats,
    also_reads=("edit_hourly",),
    sliced_by=("month", 500_000),  # Whole months, since an editor is counted once in each.
)
