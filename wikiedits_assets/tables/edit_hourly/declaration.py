"""Declares edit_hourly."""

from pathlib import Path

from wikiedits_assets.tables.edit_hourly.checks import CHECKS, audit_edit_hourly
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.derived import derived_from_history

DECLARATION = derived_from_history(
    EDIT_HOURLY,
    Path(__file__).with_name("edit_hourly.sql"),
    checks=CHECKS,
    audit=audit_edit_hourly,
    sliced_by=("day", 1_000_000),
)
