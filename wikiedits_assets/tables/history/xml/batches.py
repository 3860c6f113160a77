"""Cuts a log into batches that Python can follow one at a time, so that memory stays bounded."""

from collections.abc import Iterable
from math import ceil
from typing import Any

import pyarrow as pa

from wikiedits_assets.lakehouse.session import AnySession, Relation

ITEMS_PER_BATCH = 100_000

# Each name takes the least label among its own, its neighbours' and its label's.
_SPREAD = """
    SELECT node, min(label) AS label FROM (
        SELECT node, label FROM $labels AS own
        UNION ALL SELECT other, label FROM $labels AS own JOIN $links AS links USING (node)
        UNION ALL SELECT own.node, parent.label
        FROM $labels AS own JOIN $labels AS parent ON own.label = parent.node
    ) AS offers GROUP BY node"""
_CHANGED = "SELECT count(*) FROM $new AS new ANTI JOIN $old AS old USING (node, label)"


def in_batches(sql: AnySession, items: Relation, name: str, new_name: str) -> list[Relation]:
    """Items stay together if they share a name, or if a move or a renaming joins their names.

    `name` and `new_name` are the columns that make up each.
    """
    count = ceil(sql.value("SELECT count(*) FROM $items AS items", items=items) / ITEMS_PER_BATCH)
    if count < 2:
        return [items]
    renamings = "FROM $items AS items WHERE new_name IS NOT NULL"
    links = sql.materialize(
        f"""SELECT hash({name}) AS node, hash({new_name}) AS other {renamings}
        UNION SELECT hash({new_name}), hash({name}) {renamings}""",
        items=items,
    )
    labels = sql.materialize(
        "SELECT DISTINCT node, node AS label FROM $links AS links", links=links
    )
    is_spreading = True
    while is_spreading:
        old, labels = labels, sql.materialize(_SPREAD, labels=labels, links=links)
        is_spreading = sql.value(_CHANGED, old=old, new=labels)
    batched = sql.materialize(
        f"""SELECT items.*, abs(coalesce(label, hash({name})) % {count}) AS batch
        FROM $items AS items LEFT JOIN $labels AS labels ON node = hash({name}) ORDER BY batch""",
        items=items,
        labels=labels,
    )
    return [
        sql.relation(f"FROM $rows AS rows WHERE batch = {n}", rows=batched) for n in range(count)
    ]


def stored(sql: AnySession, rows: Iterable[tuple[Any, ...]], columns: pa.StructType) -> Relation:
    """Hands a batch's result to the engine, which can spill it."""
    return sql.materialize(
        "FROM $rows AS rows", rows=sql.from_arrow(pa.table(pa.array(rows, columns)))
    )
