"""The totals of pages and editors, which answer a top list of all time without reading history."""

from collections.abc import Sequence

from wikiedits_assets.explorer.views.menu import DIMENSIONS, IMPORTED, NO_ACCOUNT, PERSON
from wikiedits_assets.explorer.views.view import LATEST, LIVE, Filter, View
from wikiedits_assets.ingest.plan import derived_version
from wikiedits_assets.inputs.wiki_options import wiki_options
from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.editor_totals.table import EDITOR_TOTALS
from wikiedits_assets.tables.listed_editors import is_listed_bot
from wikiedits_assets.tables.page_totals.table import PAGE_TOTALS
from wikiedits_assets.tables.versions import Version

_TABLES = {"pages": PAGE_TOTALS, "editors": EDITOR_TOTALS}
_EDITS_WITH: dict[tuple[Filter, ...], str] = {
    (): "edits",
    (Filter(DIMENSIONS["namespace_is_content"], ("yes",)),): "content_edits",
    (Filter(DIMENSIONS["editor_kind"], (PERSON,)),): "person_edits",
}
"""By a view's filters, the column that counts the edits which pass them."""

KIND_LABELS = {
    "system": "System account",
    "bot": "Bot",
    "imported": IMPORTED,
    "temporary": NO_ACCOUNT,
    "anonymous": NO_ACCOUNT,
    "person": PERSON,
}


def edits_column(view: View) -> str | None:
    return _EDITS_WITH.get(tuple(view.whole))


def totals_table(view: View) -> Table | None:
    """Returns the table that can answer the view, if one can."""
    table, column = _TABLES.get(view.chart), edits_column(view)
    if not table or view.subject or view.first_day or view.last_day:
        return None
    has_measure = column == "edits" or view.measure.name in ("edits", "share")
    return table if has_measure and column in table.schema.names else None


def totals_name(view: View, table: Table) -> str:
    return table.name + "_latest" * (view.snapshot in (LATEST, LIVE))


def current_totals(
    sql: Session, totals: StoredTable, history: StoredTable, partitions: Sequence[Partition]
) -> Relation:
    """Returns the table's rows. Those that are stale or unbuilt are worked out from history.

    So a name that history has just lost to redaction is not shown while the table catches up.
    """
    declared = declarations()[totals.table.name.partition(".")[2]]
    stale = [
        key
        for key in partitions
        if Version.of(totals, key) != derived_version(declared, history, key)
    ]
    columns = ", ".join(totals.table.schema.names)
    worked_out = (
        sql.relation(
            f"SELECT {columns} FROM ({declared.shared_sql()})",
            history=sql.read_parquet(history.table.schema, history.paths(key)),
            wiki=Relation(literal(key.wiki)),
            snapshot=Relation(literal(key.snapshot)),
            is_listed_bot=is_listed_bot(wiki_options(history.lake, key.wiki).editors),
        )
        for key in stale
    )
    stored = sql.read_parquet(totals.table.schema, totals.paths_of({*partitions} - {*stale}))
    return sql.union(stored, *worked_out)
