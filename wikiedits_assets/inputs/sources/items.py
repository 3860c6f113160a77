"""Which revisions and log items each source gave, so that it can be taken back.

A staged dump says so itself. This table says it of logs, and of dumps that are no longer staged.
"""

from collections.abc import Collection

from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.staged.upserts import WIKI
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, TIMESTAMP, Column, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import name_of

SOURCE_ITEMS = Table(
    name="wikiedits.source_items",
    description="The revisions or log items that a source gave, in a file that has its prefix.",
    wiki_column=WIKI.name,
    columns=(
        WIKI,
        Column("id", BIGINT, "The revision's or the log item's id."),
        Column("dt", TIMESTAMP, "Its time."),
    ),
)


def record_items(lake: Lakehouse, sql: Session, wiki: str, source: Source, items: Relation) -> None:
    """`items` has the columns `id` and `dt`."""

    def prepare() -> Draft:
        draft = Draft(lake.open(SOURCE_ITEMS), (wiki,))
        draft.removed.update(source.own(draft.kept))
        query = "SELECT $wiki AS wiki_db, id, dt FROM $items ORDER BY id"
        for path in sql.write(SOURCE_ITEMS, query, lake.scratch, items=items, wiki=wiki):
            draft.added.append(f"{lake.scratch}/{source.prefix}-{name_of(path)}")
            lake.storage.move(path, draft.added[-1])
        return draft

    write_audit_publish(prepare, lambda _: ())


def recorded_items(
    lake: Lakehouse, sql: AnySession, wiki: str, sources: Collection[Source]
) -> Relation:
    stored = lake.open(SOURCE_ITEMS).paths((wiki,))
    paths = [path for source in sources for path in source.own(stored)]
    return sql.relation(
        "SELECT id, dt FROM $rows", rows=sql.read_parquet(SOURCE_ITEMS.schema, paths)
    )


def forget_items(lake: Lakehouse, wiki: str, kept: Collection[Source]) -> None:
    """Removes the records of all sources but these."""

    def prepare() -> Draft:
        draft = Draft(lake.open(SOURCE_ITEMS), (wiki,))
        draft.removed = {*draft.kept} - {path for s in kept for path in s.own(draft.kept)}
        return draft

    write_audit_publish(prepare, lambda _: ())
