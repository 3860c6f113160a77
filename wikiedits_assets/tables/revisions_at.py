"""Pages as they stood at some time, for the views that take one."""

from collections.abc import Sequence
from functools import cache, partial

from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.wikitext.redirects import REDIRECT_TEXT, split_redirect
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.namespaces.sites import titles_of
from wikiedits_assets.tables.python_functions import python_function

MOMENT = "moment::TIMESTAMPTZ::TIMESTAMP"
"""SQL for the parameter of a view such as `pages_at(moment)`, in UTC."""


def revisions_at(lake: Lakehouse, sql: Session, wikis: Sequence[str]) -> Relation:
    """Returns each page's newest revision at `moment`, with the redirect that it had then."""
    stored, titles = lake.open(CONTENT_HISTORY), cache(partial(titles_of, lake))

    def target(text: str, wiki: str) -> str | None:
        return titles(wiki).linked_by(split_redirect(text)[0] or "")

    paths = [path for wiki in wikis for path in stored.paths((wiki,))]
    return sql.relation(
        sql_beside(__file__, "revisions_at.sql"),
        content_history=sql.read_parquet(CONTENT_HISTORY.schema, paths),
        target=Relation(python_function(sql, target, "VARCHAR")),
        moment=Relation(MOMENT),
        redirect=Relation(literal(REDIRECT_TEXT)),
    )
