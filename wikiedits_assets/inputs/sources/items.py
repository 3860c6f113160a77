"""Which revisions and log items each source gave, so that it can be taken back.

A staged dump says so itself. This table says it of logs, and of dumps that are no longer staged.
"""

from collections.abc import Collection

from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.staged.upserts import WIKI
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session, literal
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, STRING, TIMESTAMP, Column, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation

SOURCE_ITEMS = Table(
    name="wikiedits.source_items",
    description="The revisions or log items that a source gave.",
    wiki_column=WIKI.name,
    columns=(
        WIKI,
        Column("prefix", STRING, "The source's prefix."),
        Column("id", BIGINT, "The revision's or the log item's id."),
        Column("dt", TIMESTAMP, "Its time."),
    ),
)


def record_items(lake: Lakehouse, sql: Session, wiki: str, source: Source, items: Relation) -> None:
    """`items` has the columns `id` and `dt`."""

    def prepare() -> Draft:
        draft = _draft_without(lake, sql, wiki, f"prefix = {literal(source.prefix)}")
        query = "SELECT $wiki AS wiki_db, $prefix AS prefix, id, dt FROM $items ORDER BY id"
        given = {"items": items, "wiki": wiki, "prefix": source.prefix}
        draft.added += sql.write(SOURCE_ITEMS, query, lake.scratch, **given)
        return draft

    write_audit_publish(prepare, lambda _: ())


def recorded_items(
    lake: Lakehouse, sql: AnySession, wiki: str, sources: Collection[Source]
) -> Relation:
    rows = sql.read_parquet(SOURCE_ITEMS.schema, lake.open(SOURCE_ITEMS).paths((wiki,)))
    return sql.relation(f"SELECT id, dt FROM $rows WHERE {_is_of(sources)}", rows=rows)


def forget_items(lake: Lakehouse, sql: Session, wiki: str, kept: Collection[Source]) -> None:
    """Removes the records of all sources but these."""
    write_audit_publish(
        lambda: _draft_without(lake, sql, wiki, f"NOT {_is_of(kept)}"), lambda _: ()
    )


def _is_of(sources: Collection[Source]) -> str:
    listed = ", ".join(literal(source.prefix) for source in sources)
    return f"prefix IN ({listed})" if listed else "false"


def _draft_without(lake: Lakehouse, sql: Session, wiki: str, condition: str) -> Draft:
    draft = Draft(lake.open(SOURCE_ITEMS), (wiki,))
    rows = sql.read_parquet(SOURCE_ITEMS.schema, paths := draft.kept, addressed=True)
    for (file,) in sql.rows(f"SELECT DISTINCT _file FROM $rows WHERE {condition}", rows=rows):
        rest = f"FROM $rows WHERE _file = {file} AND NOT ({condition})"
        draft.added += sql.write(SOURCE_ITEMS, rest, lake.scratch, rows=rows)
        draft.removed.add(paths[file])
    return draft
