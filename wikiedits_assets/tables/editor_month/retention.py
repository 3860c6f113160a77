"""The view editor_retention."""

from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside


def retention(sql: AnySession, editor_month: Relation) -> Relation:
    return sql.relation(sql_beside(__file__, "retention.sql"), editor_month=editor_month)
