"""Declares revision_tags."""

from wikiedits_assets.inputs.staged.api_tables import REVISION_TAGS
from wikiedits_assets.tables.declaration import Declaration

DECLARATION = Declaration("revision_tags", REVISION_TAGS, group=None)
