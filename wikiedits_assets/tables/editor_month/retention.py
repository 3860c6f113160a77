"""The view editor_retention."""

from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.editors import with_editor_rules


def retention(sql: AnySession, editor_month: Relation) -> Relation:
    query = with_editor_rules(sql_beside(__file__, "retention.sql"))
    return sql.relation(query, editor_month=editor_month)
