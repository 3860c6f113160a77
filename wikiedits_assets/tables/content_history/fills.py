"""Finds the texts that a dump lacks: in an older dump, or in revisions with the same hash."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

import pyarrow as pa

from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.parquet import write_rows
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import AnyPath
from wikiedits_assets.mediawiki.identity import SAME_REVISION
from wikiedits_assets.mediawiki.sha1 import BLANK_SHA1
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY, SLOTS_COLUMN

# A stub has no text either, but it gives the size.
_EMPTIED = f"""
    SELECT
        revision_id, revision_dt, revision_parent_id, page_namespace_id, revision_sha1,
        revision_content_model AS model, revision_content_format AS format
    FROM (FROM $dump WHERE NOT revision_has_text AND revision_size IS NULL) AS new
    ANTI JOIN (FROM $stored WHERE row_content_update_dt IS NOT NULL) AS old
        ON {SAME_REVISION}
    WHERE revision_content_is_visible"""


@dataclass(frozen=True)
class Fills:
    rows: Relation
    """The columns of fills.sql. Its files are the draft's, then the dump's, then `paths`."""
    paths: list[str]

    def before(self, sql: AnySession, other: "Fills") -> "Fills":
        """Returns both, with these where both have a text. Only the others may have `paths`."""
        query = "FROM $ours UNION ALL FROM $theirs ANTI JOIN $ours USING (revision_id)"
        return Fills(sql.relation(query, ours=self.rows, theirs=other.rows), other.paths)


def older_texts(sql: AnySession, given: Relation, lenders: Relation, stored_files: int) -> Fills:
    """For each revision whose last row has no text, finds the same one's in an earlier dump."""
    query = sql_beside(__file__, "older_texts.sql")
    is_same = Relation(SAME_REVISION)
    arguments = {"given": given, "lenders": lenders, "stored_files": stored_files}
    return Fills(sql.materialize(query, is_same=is_same, **arguments), [])


def emptied_texts(sql: AnySession, dump: Relation, stored: Relation) -> Relation | None:
    """Those that are not stored either, if there are any."""
    emptied = sql.materialize(_EMPTIED, dump=dump, stored=stored)
    return emptied if sql.value("SELECT count(*) FROM $emptied", emptied=emptied) else None


def find_fills(
    sql: AnySession,
    draft: Draft,
    dump_paths: Sequence[AnyPath],
    emptied: Relation,
    known: Relation,
    pages: Relation,
) -> Fills:
    """`known` is history's revisions. Text is taken only from `pages`, which stay in the table."""
    blank_paths = _write_blanks(sql, draft, emptied)
    rows = sql.materialize(
        sql_beside(__file__, "fills.sql"),
        emptied=emptied,
        known=known,
        pages=pages,
        stored=sql.read_parquet(CONTENT_HISTORY.schema, draft.paths, addressed=True),
        dump=sql.read_parquet(REVISIONS, dump_paths, addressed=True),
        blanks=sql.read_parquet(REVISIONS, blank_paths, addressed=True),
        first_dump_file=len(draft.paths),
        first_blank_file=len(draft.paths) + len(dump_paths),
        blank_sha1=BLANK_SHA1,
    )
    return Fills(rows, blank_paths)


def _write_blanks(sql: AnySession, draft: Draft, emptied: Relation) -> list[str]:
    """A blank text for each content model, since no revision need have one."""
    blank = {"content_body": "", "content_sha1": BLANK_SHA1, "content_size": 0}
    query = "SELECT model, max(format) FROM $emptied GROUP BY model"
    rows = [
        {
            "revision_content_model": model,
            SLOTS_COLUMN: {"main": blank | {"content_model": model, "content_format": media_type}},
        }
        for model, media_type in sql.rows(query, emptied=emptied)
    ]
    lake = draft.stored.lake
    stem = f"{sql.new_folder(lake)}/{uuid4().hex}"
    return write_rows([pa.Table.from_pylist(rows, REVISIONS)], lake.storage, stem, XML_REVISIONS)
