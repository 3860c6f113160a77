"""The table of staged XML: each dump's revisions, in files that have its prefix.

A dump's text stays only until content_history has it. Its other columns stay to rebuild history.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from resources.errors import UserError
from wikiedits_assets.inputs.sources.items import recorded_items
from wikiedits_assets.inputs.sources.source import REVISION_KINDS, SomePath, Source, Sources
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import with_columns, write_rows
from wikiedits_assets.lakehouse.schema import STRING, Column, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import AnyPath, DataPath, data_path, name_of
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml.reader import REVISIONS

XML_REVISIONS = Table(
    name="wikiedits.xml_revisions",
    description="A snapshot's XML, parsed once for history and the content tables.",
    wiki_column="wiki_db",
    has_snapshots=True,
    large_column="revision_content_slots",
    varied=("revision_comment", "revision_sha1"),
    columns=(
        *(Column(field.name, field.type, "As the dump gives it.") for field in REVISIONS),
        # A dump's snapshot may be known only once it is read, so the files lack these two.
        Column("wiki_db", STRING, "The wiki's name in this lake."),
        Column("snapshot", STRING, "The month of the dump, as YYYY-MM."),
        Column("source_prefix", STRING, "Its dump's prefix; null while the text is staged."),
    ),
)

Staged = dict[str, bool]
"""A checkpoint: the prefix of each staged source, and whether its files still hold its text."""
_STAGED = TypeAdapter(Staged)


@dataclass(frozen=True)
class StagedRows:
    paths: Sequence[AnyPath]
    rows: Relation
    """The columns of REVISIONS, addressed. `source_dt` is their source's date, and what the API
    said until `outdates_until` is older.
    """

    def of_last(self, sql: AnySession, dumps: Iterable[Source]) -> Relation:
        """Returns the rows of these dumps, which are the last of those that were read."""
        first = len(self.paths) - sum(len(dump.own(self.paths)) for dump in dumps)
        return sql.relation(f"FROM $rows WHERE _file >= {first}", rows=self.rows)


def staged_in(checkpoint: str | None) -> Staged:
    return _STAGED.validate_json(checkpoint or "{}")


def staged_of(lake: Lakehouse, *wiki: str) -> Staged:
    checkpoints = lake.open(XML_REVISIONS).checkpoints(wiki).values()
    return {prefix: has_text for c in checkpoints for prefix, has_text in staged_in(c).items()}


def open_staged(lake: Lakehouse, wiki: str) -> StoredTable:
    """Opens the table, with each of the wiki's dumps in files that have its prefix."""
    stored = lake.open(XML_REVISIONS)
    for key, checkpoint in stored.checkpoints((wiki,)).items():
        if _unnamed(stored.paths(key), staged_in(checkpoint)):
            write_audit_publish(partial(_sorted_by_dump, lake, Partition(*key)), lambda _: ())
            stored.refresh()
    return stored


def _unnamed(paths: Iterable[SomePath], staged: Staged) -> list[SomePath]:
    return [path for path in paths if not name_of(path).startswith(tuple(staged))]


def _sorted_by_dump(lake: Lakehouse, partition: Partition) -> Draft:
    """Takes apart the files that another engine has rewritten, and so named and mixed anew."""
    draft = Draft(lake.open(XML_REVISIONS), partition)
    staged = staged_in(draft.checkpoint)
    draft.removed = {*(mixed := _unnamed(draft.kept, staged))}
    for prefix in (prefix for prefix, has_text in staged.items() if not has_text):
        # The rows of an older lake name no dump, which does not matter where there is only one.
        draft.added += write_without_text(lake, mixed, prefix, only_own=len(staged) > 1)
    rows = sum(lake.storage.footer(path).num_rows for path in draft.added)
    if rows != sum(map(draft.live_rows, mixed)):
        draft.discard()
        raise UserError(
            f"Another engine rewrote {XML_REVISIONS.name}, and its rows of {partition} no longer "
            "say which dump they came from. Roll that table back with the same engine, or run "
            f"wikiedits drop {partition.wiki} and load the wiki again."
        )
    return draft


def staged_rows(
    lake: Lakehouse, sql: AnySession, wiki: str, sources: Sources, dumps: Sequence[Source]
) -> StagedRows:
    """Returns these dumps' rows, less the pages and revisions that a later one shows to be lost."""
    stored, paths = open_staged(lake, wiki).paths((wiki,)), list[DataPath]()
    dates, outdates, conditions = [], [], ["true"]
    for dump in dumps:
        for key, ids in ("page_id", dump.reused_page_ids), ("revision_id", dump.lost_revision_ids):
            if listed := ", ".join(map(str, ids)):
                conditions.append(f"(_file >= {len(paths)} OR {key} NOT IN ({listed}))")
        paths += dump.own(stored)
        is_own = f"WHEN _file < {len(paths)} THEN TIMESTAMP"
        dates.append(f"{is_own} '{dump.row_date}'")
        outdates.append(f"{is_own} '{sources.outdates_api_until(dump)}'")
    never = "WHEN false THEN CAST(NULL AS TIMESTAMP)"
    query = f"""SELECT *,
            CASE {" ".join(dates) or never} END AS source_dt,
            CASE {" ".join(outdates) or never} END AS outdates_until
        FROM $rows WHERE {" AND ".join(conditions)}"""
    return StagedRows(paths, sql.relation(query, rows=sql.read_parquet(REVISIONS, paths, True)))


def given_by(lake: Lakehouse, sql: AnySession, wiki: str, dumps: Sequence[Source]) -> Relation:
    """Returns the `revision_id` and `revision_dt` of all that these dumps gave, staged or not."""
    stored = open_staged(lake, wiki).paths((wiki,))
    return sql.relation(
        "SELECT revision_id, revision_dt FROM $staged UNION ALL SELECT id, dt FROM $recorded",
        staged=sql.read_parquet(REVISIONS, [path for dump in dumps for path in dump.own(stored)]),
        recorded=recorded_items(lake, sql, wiki, dumps),
    )


def given_only_by(
    lake: Lakehouse,
    sql: AnySession,
    wiki: str,
    sources: Sources,
    merged: Container[int],
    rows: Relation,
) -> Relation:
    """Returns the ids of those rows that no dump gave but the dropped ones that were `merged`."""
    dropped = [dump for dump in sources.taken_back(*REVISION_KINDS) if dump.number in merged]
    return sql.materialize(
        """SELECT DISTINCT revision_id FROM $rows
        SEMI JOIN $dropped USING (revision_id) ANTI JOIN $kept USING (revision_id, revision_dt)""",
        rows=rows,
        dropped=given_by(lake, sql, wiki, dropped),
        kept=given_by(lake, sql, wiki, sources.dumps() if dropped else []),
    )


def list_staged(draft: Draft, staged: Staged) -> None:
    """Makes these the partition's sources. The files of any others go."""
    draft.checkpoint = _STAGED.dump_json(staged).decode() if staged else None
    for path in _unnamed(draft.paths, staged):
        draft.remove(path)


def draft_with(lake: Lakehouse, partition: Partition, source: Source, paths: list[str]) -> Draft:
    draft = Draft(
        open_staged(lake, partition.wiki), partition, added=list(paths), borrowed=set(paths)
    )
    draft.keeps_field_ids = source.kind == "xml"
    list_staged(draft, staged_in(draft.checkpoint) | {source.prefix: source.kind == "xml"})
    return draft


def draft_without_text(lake: Lakehouse, partition: Partition, dumps: Iterable[Source]) -> Draft:
    """Keeps only these dumps, and only their narrow columns."""
    draft = Draft(open_staged(lake, partition.wiki), partition)
    staged = staged_in(draft.checkpoint)
    kept = [dump for dump in dumps if dump.prefix in staged]
    for dump in kept:
        if staged[dump.prefix]:
            draft.removed.update(paths := dump.own(draft.kept))
            draft.added += write_without_text(lake, paths, dump.prefix)
    list_staged(draft, {dump.prefix: False for dump in kept})
    return draft


def write_without_text(
    lake: Lakehouse, paths: Iterable[AnyPath], prefix: str, only_own: bool = False
) -> list[str]:
    """Writes the rows as a dump's. With `only_own`, just those that already have its prefix."""
    marked = pa.schema([*REVISIONS, XML_REVISIONS.schema.field("source_prefix")])
    unread = (XML_REVISIONS.large_column, "revision_has_text", *["source_prefix"] * (not only_own))
    names = [name for name in marked.names if name not in unread]

    def narrow_rows() -> Iterator[pa.Table]:
        for path in paths:
            with lake.storage.parquet(data_path(path).location) as file:
                for number in range(file.num_row_groups):
                    rows = with_columns(file.read_row_group(number, names), marked)
                    rows = rows.filter(pc.field("source_prefix") == prefix) if only_own else rows
                    cells = dict(zip(rows.column_names, rows.columns, strict=True))
                    cells["revision_has_text"] = pa.repeat(False, len(rows))
                    cells["source_prefix"] = pa.repeat(prefix, len(rows))
                    yield pa.table(cells, schema=marked)

    stem = f"{lake.new_folder()}/{prefix}-{uuid4().hex[:8]}"
    return write_rows(narrow_rows(), lake.storage, stem, replace(XML_REVISIONS, large_column=None))
