"""Declares namespaces."""

from wikiedits_assets.lakehouse.audit import UNIQUE_KEY, repeated_keys
from wikiedits_assets.tables.declaration import Declaration
from wikiedits_assets.tables.namespaces.table import NAMESPACES

DECLARATION = Declaration(
    "namespaces",
    NAMESPACES,
    group="dumps",
    is_staged=True,
    checks=(UNIQUE_KEY,),
    audit=lambda lake, sql, draft: [
        repeated_keys(sql, NAMESPACES, sql.read_parquet(NAMESPACES.schema, draft.paths))
    ],
)
