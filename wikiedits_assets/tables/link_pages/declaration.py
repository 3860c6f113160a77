"""Declares link_pages."""

from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.link_history.table import LINK_HISTORY, LINK_PAGES

DECLARATION = Declaration("link_pages", LINK_PAGES, group=None, cleared_with=LINK_HISTORY)
