"""Declares link_history, and the views wmf_content.links and links_at."""

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.identity import is_about
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.declaration import Declaration, Redactable, View
from wikiedits_assets.tables.link_history.checks import CHECKS, audit_links
from wikiedits_assets.tables.link_history.merge import draft_links, is_wanted, rules_version
from wikiedits_assets.tables.link_history.table import LINK_HISTORY
from wikiedits_assets.tables.revisions_at import MOMENT, revisions_at

# Rows that begin or end at a hidden text go whole. The next refresh reads the page without that
# text, which brings back the links that other texts have too.
REDACTABLE = Redactable(
    emptied={},
    also=tuple(
        f"""SELECT _file, _pos, 'page' AS part FROM $rows AS link
        JOIN $hidden_revisions AS hidden ON hidden.revision_id = link.{end}_revision_id
        WHERE hidden.part = 'text' AND {is_about("hidden", f"link.{end}_dt")}"""
        for end in ("first_seen", "removed")
    ),
    time="first_seen_dt",
    drops_suppressed_pages=True,
)


def _graph(lake: Lakehouse, sql: Session, holds: str, pages: Relation) -> Relation:
    stored = lake.open(LINK_HISTORY)
    rows = sql.read_parquet(LINK_HISTORY.schema, stored.paths())
    links = sql.relation(f"FROM $rows WHERE {holds}", rows=rows)
    return sql.relation(sql_beside(__file__, "graph.sql"), links=links, pages=pages)


def _links(lake: Lakehouse, sql: Session) -> Relation:
    stored = lake.open(CONTENT_HISTORY)
    paths = [path for key in lake.open(LINK_HISTORY).partitions() for path in stored.paths(key)]
    pages = sql.read_parquet(CONTENT_HISTORY.schema, paths)
    return _graph(lake, sql, "removed_revision_id IS NULL", pages)


def _links_at(lake: Lakehouse, sql: Session) -> Relation:
    holds = f"first_seen_dt <= {MOMENT} AND (removed_revision_id IS NULL OR removed_dt > {MOMENT})"
    wikis = [wiki for (wiki,) in lake.open(LINK_HISTORY).partitions()]
    return _graph(lake, sql, holds, revisions_at(lake, sql, wikis))


DECLARATION = Declaration(
    "link_history",
    LINK_HISTORY,
    group="content",
    upstream=("content_history",),
    partition_set="wikis_with_links",
    checks=CHECKS,
    audit=audit_links,
    made_from=CONTENT_HISTORY,
    draft=draft_links,
    is_wanted=is_wanted,
    option="--links",
    options_version=rules_version,
    redactable=REDACTABLE,
    views={
        "wmf_content.links": View(_links, reads=("link_history", "content_history")),
        "wmf_content.links_at(moment)": View(_links_at, reads=("link_history", "content_history")),
    },
)
