"""The views that give revisions with their text and address as plain columns."""

from functools import partial
from urllib.parse import quote

from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.site import KEPT_IN_URLS
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.declaration import View
from wikiedits_assets.tables.namespaces.sites import sites_of
from wikiedits_assets.tables.revisions_at import revisions_at


def _with_text(lake: Lakehouse, sql: Session, revisions: Relation) -> Relation:
    sites = {wiki: site.article_url for wiki, site in sites_of(lake, *_wikis(lake)).items()}
    urls = ", ".join(f"{literal(wiki)}: {literal(url)}" for wiki, url in sites.items() if url)
    title = "url_encode(page_title)"
    for sign in KEPT_IN_URLS:
        title = f"replace({title}, '{quote(sign, safe='')}', '{sign}')"
    return sql.relation(
        sql_beside(__file__, "pages.sql"),
        revisions=revisions,
        urls=Relation(f"(MAP {{{urls}}}::MAP(VARCHAR, VARCHAR))"),
        title=Relation(title),
    )


def _wikis(lake: Lakehouse) -> list[str]:
    return [wiki for (wiki,) in lake.open(CONTENT_HISTORY).partitions()]


def _all_of(table: Table, lake: Lakehouse, sql: Session) -> Relation:
    return _with_text(lake, sql, sql.read_parquet(table.schema, lake.open(table).paths()))


def _pages_at(lake: Lakehouse, sql: Session) -> Relation:
    return _with_text(lake, sql, revisions_at(lake, sql, _wikis(lake)))


VIEWS = {
    "wmf_content.pages": View(partial(_all_of, CONTENT_CURRENT), reads=("content_current",)),
    "wmf_content.pages_at(moment)": View(_pages_at, reads=("content_history",)),
    "wmf_content.revisions": View(partial(_all_of, CONTENT_HISTORY), reads=("content_history",)),
}
