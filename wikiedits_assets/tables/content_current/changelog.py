"""The opt-in route to content_current: compare only the pages that Iceberg's changelog names."""

from pyiceberg.table.snapshots import ancestors_of

from wikiedits_assets.lakehouse.iceberg.catalogs import CATALOG_NAME
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.spark.session import SparkSql
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.notices import notices


def changed_pages(
    sql: SparkSql, history: StoredTable, wiki: str, start: int | None
) -> Relation | None:
    """The ids of those changed after the Iceberg snapshot `start`, if the changelog can tell."""
    iceberg = history.iceberg
    lineage = list(ancestors_of(iceberg.current_snapshot(), iceberg.metadata))
    ids = [snapshot.snapshot_id for snapshot in lineage]
    if start not in ids:
        notices.info(f"The changelog of {wiki} has no known start, so every page is compared.")
        return None
    since = lineage[: ids.index(start)]
    if any(
        snapshot.summary and int(snapshot.summary["total-delete-files"] or 0) for snapshot in since
    ):
        notices.info("Iceberg's changelog cannot read delete files, so every page is compared.")
        return None
    if not since:
        return sql.relation("SELECT 0 AS page_id WHERE false")
    sql.spark.sql(
        f"""CALL {CATALOG_NAME}.system.create_changelog_view(
            table => '{history.table.name}',
            options => map('start-snapshot-id', '{start}', 'end-snapshot-id', '{ids[0]}'),
            identifier_columns => array('wiki_id', 'revision_id'),
            changelog_view => 'changelog'
        )"""
    )
    # A page's newest revision depends on all of its rows, so changes reduce to the pages touched.
    query = "SELECT DISTINCT page_id FROM changelog WHERE wiki_id = $wiki"
    return sql.materialize(query, wiki=wiki)
