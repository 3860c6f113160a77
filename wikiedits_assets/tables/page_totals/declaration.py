"""Declares page_totals."""

from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.history.totals import totals_of_history
from wikiedits_assets.tables.page_totals.table import PAGE_TOTALS

DECLARATION = totals_of_history(PAGE_TOTALS, lambda: sql_beside(__file__, "page_totals.sql"))
