"""Streams revisions' texts, each page's in the order of time."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.duckdb.row_copy import RowCopy
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, SLOTS_COLUMN

IN_TIME = "revision_dt NULLS FIRST, revision_id"
_BATCH_BYTES = 16 * 2**20


class Revision(NamedTuple):
    page_id: int
    page_namespace_id: int
    page_title: str
    user_id: int | None
    user_text: str | None
    revision_id: int
    revision_parent_id: int | None
    revision_dt: datetime | None
    revision_content_is_visible: bool
    row_content_update_dt: datetime | None


def has_old_texts(lake: Lakehouse, wiki: str) -> bool:
    """Whether past revisions have text. If not, each page would seem its last editor's work."""
    checkpoint = content_checkpoint(lake, wiki)
    return lake.shows_text and checkpoint is not None and checkpoint.has_old_texts


def how_to_get_old_texts(wiki: str) -> str:
    return f"Load a full-history XML dump, or run wikiedits build {wiki} --content."


def texts_of(
    lake: Lakehouse,
    sql: Session,
    paths: Sequence[AnyPath],
    chosen: Relation,
    models: Sequence[str] = (),
) -> Iterator[tuple[Revision, str | None]]:
    """`chosen` has addressed rows of `paths`. The text is the main slot's, if that is stored.

    Given content `models`, a text that is known to have another is empty.
    """
    picks = sql.materialize(
        f"SELECT {', '.join(Revision._fields)}, _file, _pos, revision_size AS _bytes FROM $chosen",
        chosen=chosen,
    )
    schema = pa.schema(map(CONTENT_HISTORY.schema.field, [*Revision._fields, SLOTS_COLUMN]))
    order = ("page_id", IN_TIME)
    for rows in RowCopy(lake, sql, schema, paths, picks, order, _BATCH_BYTES, Revision._fields):
        main = pc.map_lookup(rows[SLOTS_COLUMN], "main", "first")
        texts = pc.struct_field(main, "content_body").to_pylist()
        if models:
            stated = pc.struct_field(main, "content_model").to_pylist()
            wanted = {*models, None}
            texts = [t and (t if m in wanted else "") for t, m in zip(texts, stated, strict=True)]
        columns = (rows[name].to_pylist() for name in Revision._fields)
        yield from zip(map(Revision, *columns), texts, strict=True)
