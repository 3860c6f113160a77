"""Declares edit_hourly, and the views that have its dimensions for each edit."""

from dataclasses import replace

from wikiedits_assets.tables.declaration import View
from wikiedits_assets.tables.edit_hourly.checks import CHECKS, audit_edit_hourly
from wikiedits_assets.tables.edit_hourly.details import all_details, latest_details
from wikiedits_assets.tables.edit_hourly.dimensions import edit_hourly_query
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.derived import derived_from_history

DECLARATION = replace(
    derived_from_history(
        EDIT_HOURLY,
        edit_hourly_query,
        checks=CHECKS,
        audit=audit_edit_hourly,
        sliced_by=("day", 1_000_000),
    ),
    views={
        "wmf.edit_details": View(all_details, reads=("history",)),
        "wmf.edit_details_latest": View(latest_details, reads=("history",)),
    },
)
