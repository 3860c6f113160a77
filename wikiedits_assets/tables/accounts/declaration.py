"""Declares accounts."""

from wikiedits_assets.inputs.staged.api_tables import ACCOUNTS
from wikiedits_assets.tables.declaration import Declaration

DECLARATION = Declaration("accounts", ACCOUNTS, group=None)
