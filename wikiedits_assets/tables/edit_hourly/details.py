"""The views edit_details: each edit, with edit_hourly's dimensions and its page and editor."""

from collections.abc import Callable, Mapping, Sequence

from wikiedits_assets.inputs.wiki_options import ListedEditors, wiki_options
from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import project_of
from wikiedits_assets.tables.coverage import latest_partitions
from wikiedits_assets.tables.edit_hourly.dimensions import with_dimensions
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.listed_editors import is_listed_bot_by_wiki


def details_of(
    sql: Session, history: Relation, projects: Mapping[str, str], lists: Mapping[str, ListedEditors]
) -> Relation:
    """Returns the view's rows, given each wiki's project and its listed editors."""
    entries = ", ".join(f"{literal(wiki)}: {literal(name)}" for wiki, name in projects.items())
    as_map = Relation(f"(MAP {{{entries}}}::MAP(VARCHAR, VARCHAR))")
    return sql.relation(
        with_dimensions("details.sql"),
        history=history,
        projects=as_map,
        is_listed_bot=is_listed_bot_by_wiki(lists),
    )


def stored_details(
    sql: Session,
    history: StoredTable,
    partitions: Sequence[Partition],
    chosen: Callable[[Relation], Relation] = lambda rows: rows,
) -> Relation:
    """Returns the view's rows for these partitions, or for those of their rows that are chosen."""
    projects = {
        wiki: project_of(wiki, HistoryCheckpoint.model_validate_json(checkpoint).origin.host)
        for wiki, partition in {partition.wiki: partition for partition in partitions}.items()
        if (checkpoint := history.checkpoint(partition))
    }
    lists = {wiki: wiki_options(history.lake, wiki).editors for wiki in projects}
    rows = sql.read_parquet(HISTORY.schema, history.paths_of(partitions))
    return details_of(sql, chosen(rows), projects, lists)


def all_details(lake: Lakehouse, sql: Session) -> Relation:
    history = lake.open(HISTORY)
    return stored_details(sql, history, [Partition(*key) for key in sorted(history.checkpoints())])


def latest_details(lake: Lakehouse, sql: Session) -> Relation:
    history = lake.open(HISTORY)
    return stored_details(sql, history, latest_partitions(history))
