"""Holds an XML dump against what the lake has, and refuses it if merging would rest on a guess."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from resources.errors import UserError
from wikiedits_assets.ingest.dumps.parsing import ParsedDump
from wikiedits_assets.ingest.lineage import (
    held_revisions,
    history_revisions,
    is_much,
    overlap_with_lake,
    refuse_removal,
    tsv_paths,
)
from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS, staged_rows
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.mediawiki.dump_names import xml_name
from wikiedits_assets.mediawiki.identity import SAME_REVISION
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.notices import counted
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint, files_digest
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.deleted_revisions.store import fates, gone_revisions
from wikiedits_assets.tables.namespaces.table import NAMESPACES
from wikiedits_assets.times import tomorrow


@dataclass
class Admitted:
    source: Source
    """With its place in the list."""
    gone: Relation | None = None
    """The revisions of the pages that are gone once it is in."""
    seen: datetime | None = None
    """When those last existed. None if a restored backup may have lost them."""
    warnings: list[str] = field(default_factory=list)


def admit(
    lake: Lakehouse,
    sql: Session,
    wiki: str,
    parsed: ParsedDump,
    replaces: bool,
    logs: Sequence[Relation] = (),
) -> Admitted:
    """Changes nothing. `logs` came with the dump, and may explain the pages that it lacks."""
    sources, dump = sources_of(lake, wiki), parsed.source
    rows = sql.read_parquet(REVISIONS, parsed.paths)
    overlap = overlap_with_lake(lake, sql, wiki, rows)
    if not replaces:
        overlap.refuse(dump, wiki)
    if overlap.is_foreign and dump.scope != "partial":
        return Admitted(
            sources.placed(dump.model_copy(update={"scope": "complete"}), replaces=True)
        )
    if old := sources.earlier_load(
        dump
    ):  # What it showed to be lost is no longer there to compare.
        dump = dump.model_copy(
            update=old.model_dump(include={"reused_page_ids", "lost_revision_ids"})
        )
    dump, held = sources.placed(dump), held_revisions(lake, sql, wiki)
    if not (pages := sql.value("SELECT count(DISTINCT page_id) FROM $held", held=held)):
        return Admitted(dump)

    after = sources.including(dump)
    later = after.dumps()[after.dumps().index(dump) + 1 :]
    _refuse_unclear_age(lake, sql, wiki, sources, dump, later, rows, held)
    if any(other.scope == "complete" for other in later):
        query = "FROM $rows ANTI JOIN $held USING (page_id) ANTI JOIN $gone USING (revision_id)"
        gone = sql.relation(query, rows=rows, held=held, gone=gone_revisions(lake, sql, wiki))
        return Admitted(dump, gone)

    admitted, named = Admitted(dump), staged_rows(lake, sql, wiki, after, later).rows
    if overlap.contradicted:
        admitted.warnings.append(
            f"{dump} has other revisions than the lake under "
            f"{counted(overlap.contradicted, 'id')}, as a wiki does that was restored from a "
            "backup. The later source counts."
        )
    lacking = sql.relation(
        f"""FROM $held ANTI JOIN $rows USING (page_id) ANTI JOIN $named USING (page_id)
        WHERE coalesce(api_move_dt <= TIMESTAMP '{after.outdates_api_until(dump)}', true)""",
        held=held,
        rows=rows,
        named=named,
    )
    if dump.scope == "complete":
        admitted.gone = sql.materialize("FROM $lacking", lacking=lacking)
        if not (replaces or overlap.contradicted):
            admitted.seen = max((other.date for other in sources.dumps()), default=None)
        # What an export lacks is removed only on history's word.
        if not (replaces or parsed.is_scope_stated or dump.may_have_holes):
            _refuse_mass_removal(lake, sql, wiki, dump, admitted.gone, pages, logs)
    elif dump.scope is None and not later:
        admitted.warnings += _refuse_lacking_pages(sql, wiki, dump, rows, held, lacking)
        dump = dump.model_copy(update={"has_every_page": True})
    reused = (
        () if dump.is_whole_history else _reused_page_ids(sql, rows, held, overlap.contradicted)
    )
    is_restored = dump.is_current_only and overlap.contradicted and not later
    lost = (
        _lost_revision_ids(sql, rows, held, after.outdates_api_until(dump)) if is_restored else ()
    )
    admitted.source = dump.model_copy(
        update={
            "reused_page_ids": tuple(sorted({*dump.reused_page_ids, *reused})),
            "lost_revision_ids": tuple(sorted({*dump.lost_revision_ids, *lost})),
        }
    )
    return admitted


def needs_mending(lake: Lakehouse, sql: Session, wiki: str, rows: Relation) -> bool:
    """Whether loading the dump with these rows again may repair a table."""
    checkpoint, content = content_checkpoint(lake, wiki), lake.open(CONTENT_HISTORY)
    if not checkpoint or checkpoint.files != files_digest(content.paths((wiki,))):
        return True
    if any(lake.open(t).damaged((wiki,)) for t in (CONTENT_HISTORY, XML_REVISIONS, NAMESPACES)):
        return True
    query = """SELECT count(*) FROM $stored SEMI JOIN $rows USING (revision_id)
        WHERE revision_content_is_visible AND row_content_update_dt IS NULL"""
    stored = sql.read_parquet(CONTENT_HISTORY.schema, content.paths((wiki,)))
    return bool(sql.value(query, stored=stored, rows=rows))


def _refuse_unclear_age(
    lake: Lakehouse,
    sql: Session,
    wiki: str,
    sources: Sources,
    dump: Source,
    later: list[Source],
    rows: Relation,
    held: Relation,
) -> None:
    """Asks for the date of a dump whose own may lie on either side of the content's."""
    stated, last = dump.stated, (sources.dumps() or [dump])[-1]
    is_same_run = (
        stated == last.stated and not dump.is_undated and xml_name(dump.files[0].path.name).kind
    )
    is_dated_later = stated.first == stated.last or stated.first > last.date
    if later:
        is_unclear = dump.is_undated and not needs_mending(lake, sql, wiki, rows)
    elif is_dated_later or is_same_run or dump.fingerprint == last.fingerprint:
        is_unclear = False
    else:
        # The parts of one dump end at different times, so a dated one answers for its own pages.
        is_dated_part = dump.scope == "partial" and not dump.is_undated
        last_stored_edit = sql.value(
            "SELECT max(revision_dt) FROM $held WHERE revision_dt < $limit"
            + " AND page_id IN (SELECT page_id FROM $rows)" * is_dated_part,
            held=held,
            rows=rows,
            limit=tomorrow(),
        )
        ends_early = (dump.last_event or datetime.min) < (last_stored_edit or datetime.min)
        is_unclear = ends_early or any(d.fingerprint == dump.fingerprint for d in sources.dumps())
    if is_unclear:
        raise UserError(
            f"{dump} may be older than the stored content of {wiki}: it was loaded before, or ends "
            "before the last stored edit. Say when it was made with --as-of TIME."
        )


def _refuse_mass_removal(
    lake: Lakehouse,
    sql: Session,
    wiki: str,
    dump: Source,
    gone: Relation,
    pages: int,
    logs: Sequence[Relation],
) -> None:
    if not is_much(sql.value("SELECT count(DISTINCT page_id) FROM $gone", gone=gone), pages):
        return
    unexplained = sql.value(
        """SELECT count(DISTINCT page_id) FROM $gone ANTI JOIN $fates USING (page_id)
        ANTI JOIN (FROM $history WHERE is_deleted) USING (revision_id)""",
        gone=gone,
        fates=fates(lake, sql, wiki, gone, *logs),
        history=history_revisions(sql, tsv_paths(lake, wiki)),
    )
    if is_much(unexplained, pages):
        refuse_removal(dump, wiki, f"{unexplained:,}", pages)


def _refuse_lacking_pages(
    sql: Session, wiki: str, dump: Source, rows: Relation, held: Relation, lacking: Relation
) -> list[str]:
    """For a dump of unknown scope. Returns a warning if it lacks only revisions."""
    if count := sql.value("SELECT count(DISTINCT page_id) FROM $lacking", lacking=lacking):
        raise UserError(
            f"{dump} lacks {counted(count, 'stored page')} of {wiki}. Pass --complete if it is the "
            "whole wiki and they were deleted, or --partial to keep them."
        )
    query = "SELECT count(DISTINCT revision_id) FROM $held ANTI JOIN $rows USING (revision_id)"
    if dump.is_current_only or not (kept := sql.value(query, held=held, rows=rows)):
        return []
    return [
        f"Kept {counted(kept, 'stored revision')} that {dump} lacks. If it is the wiki's whole "
        "history, load it with --complete to remove them."
    ]


def _lost_revision_ids(
    sql: Session, rows: Relation, held: Relation, made: datetime
) -> tuple[int, ...]:
    """Returns the stored revisions that are newer than their page's last in a restored wiki."""
    found = sql.rows(
        """SELECT DISTINCT revision_id FROM $held
        JOIN (SELECT page_id, max(revision_dt) AS last_dt, max(revision_id) AS last_id
            FROM $rows GROUP BY page_id) USING (page_id)
        WHERE revision_dt >= last_dt AND revision_id > last_id AND revision_dt <= $made""",
        made=made,
        rows=rows,
        held=held,
    )
    return tuple(sorted(revision_id for (revision_id,) in found))


def _reused_page_ids(
    sql: Session, rows: Relation, held: Relation, contradicted: int
) -> tuple[int, ...]:
    found = sql.rows(
        sql_beside(__file__, "reused_page_ids.sql"),
        rows=rows,
        held=held,
        is_same=Relation(SAME_REVISION),
        contradicts=contradicted > 0,
    )
    return tuple(page_id for (page_id,) in found)
