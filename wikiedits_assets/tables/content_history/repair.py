"""Lets go of a missing or cut data file, but only when every row of it can be made again."""

from datetime import datetime

from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.xml_revisions import staged_dumps_of_wiki, staged_paths
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import DamagedDataFileError, DataPath
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.against_history import (
    gaps_in,
    known_revisions,
    live_revisions,
)
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.fills import Fills, emptied_texts, find_fills
from wikiedits_assets.tables.content_history.merge import Merge, Source, merge_source
from wikiedits_assets.tables.content_history.merge_dumps import existing_pages, last_merged_dump
from wikiedits_assets.tables.content_history.merge_policy import age_of
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY


def draft_repair(lake: Lakehouse, sql: Session, wiki: str) -> Merge | None:
    """From the dumps whose text is staged, which are those that have just been loaded."""
    merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    damaged, checkpoint = merge.stored.damaged(merge.partition), ContentCheckpoint.of(merge)
    if not damaged or not checkpoint:
        return None
    merge.removed.update(damaged)
    intact = sql.read_parquet(CONTENT_HISTORY.schema, merge.paths)
    dumps = [dump for dump in staged_dumps_of_wiki(lake, wiki) if dump.holds_text]
    if not any(_replaces_all(lake, sql, merge, dump, intact, checkpoint) for dump in dumps):
        _restore(lake, sql, merge, damaged, dumps, intact, checkpoint)
    notices.info(f"{', '.join(damaged)} could not be read, and is made again.")
    checkpoint.events_applied = min(1, checkpoint.events_applied)  # To fetch live edits again.
    checkpoint.save_in(merge)
    return merge


def _replaces_all(
    lake: Lakehouse,
    sql: Session,
    merge: Merge,
    dump: StagedDump,
    intact: Relation,
    checkpoint: ContentCheckpoint,
) -> bool:
    if dump.scope != "complete" or dump.is_current_only or not dump.has_text:
        return False
    (wiki,) = merge.partition
    rows = sql.read_parquet(REVISIONS, paths := staged_paths(lake, wiki, [dump]))
    if age_of(sql, dump, rows, intact, checkpoint) != "newest":
        return False
    if not dump.may_have_holes:
        return True
    # What the export lacks may have been in the lost file alone.
    if not (known := known_revisions(lake, sql, wiki, dump)).is_recent:
        return False
    _, unfilled = _fills(lake, sql, merge, dump, paths, rows, intact)
    afterwards = sql.relation(
        """SELECT page_id, revision_id, revision_dt, revision_id IN (FROM $unfilled) AS lacks_text
        FROM (FROM $rows UNION ALL BY NAME FROM $intact)""",
        rows=rows,
        intact=intact,
        unfilled=unfilled,
    )
    gaps = gaps_in(sql, afterwards, live_revisions(sql, known), dump)
    return not sql.value(f"SELECT count(*) FROM $gaps WHERE {_in_lost_files(merge)}", gaps=gaps)


def _fills(
    lake: Lakehouse,
    sql: Session,
    merge: Merge,
    dump: StagedDump | None,
    paths: list[str],
    pages: Relation,
    intact: Relation,
) -> tuple[Fills | None, Relation]:
    """Also the `revision_id` of the emptied texts that nothing fills."""
    emptied = emptied_texts(sql, sql.read_parquet(REVISIONS, paths), intact)
    if not (emptied and dump):
        return None, sql.relation("SELECT 0 AS revision_id WHERE false")
    known = known_revisions(lake, sql, merge.partition[0], dump)
    fills = find_fills(sql, merge, paths, emptied, known.rows, pages)
    query = "SELECT revision_id FROM $emptied ANTI JOIN $fills USING (revision_id)"
    return fills, sql.relation(query, emptied=emptied, fills=fills.rows)


def _in_lost_files(merge: Merge) -> str:
    return " OR ".join(
        "revision_id BETWEEN {} AND {}".format(*merge.stored.bounds(file, "revision_id"))
        for path, file in merge.before.items()
        if path in merge.removed
    )


def _restore(
    lake: Lakehouse,
    sql: Session,
    merge: Merge,
    damaged: list[DataPath],
    dumps: list[StagedDump],
    intact: Relation,
    checkpoint: ContentCheckpoint,
) -> None:
    """Only a dump that was merged before can be what the lost rows came from."""
    (wiki,) = merge.partition
    known = [dump for dump in dumps if dump.fingerprint in checkpoint.merged]
    paths = staged_paths(lake, wiki, known)
    rows = sql.read_parquet(REVISIONS, paths, addressed=True)
    pages = existing_pages(lake, sql, wiki, rows, intact, checkpoint)
    if (last := last_merged_dump(lake, wiki)) and last.scope == "complete":
        living = sql.read_parquet(REVISIONS, staged_paths(lake, wiki, [last]))
        if last.may_have_holes:
            live = live_revisions(sql, known_revisions(lake, sql, wiki, last))
            query = "SELECT page_id FROM $living UNION ALL SELECT page_id FROM $live"
            living = sql.relation(query, living=living, live=live)
        query = "FROM $pages SEMI JOIN $living USING (page_id)"
        pages = sql.relation(query, pages=pages, living=living)
    export = next((dump for dump in reversed(known) if dump.may_have_holes), None)
    fills, unfilled = _fills(lake, sql, merge, export, paths, pages, intact)
    lacking = sql.materialize(
        f"""SELECT DISTINCT revision_id FROM $rows SEMI JOIN $pages USING (page_id)
        ANTI JOIN $intact USING (revision_id) ANTI JOIN $unfilled USING (revision_id)
        WHERE {_in_lost_files(merge)}""",
        unfilled=unfilled,
        rows=rows,
        pages=pages,
        intact=intact,
    )
    found = sql.value("SELECT count(*) FROM $lacking", lacking=lacking)
    if found < (lost := sum(map(merge.live_rows, damaged))):
        last_resort = "load a whole dump with --complete."
        if any(dump.may_have_holes for dump in dumps):
            last_resort = f"drop {wiki} and build it anew: an export may lack what the file held."
        raise DamagedDataFileError(
            f"{', '.join(damaged)} is missing or cut off, with {counted(lost, 'revision')} of "
            f"{wiki}, and only {found:,} can be made again. Nothing was changed. Put the file "
            f"back, or load the dumps that it came from again, or {last_resort}"
        )
    nothing = sql.relation("SELECT page_id FROM $pages WHERE false", pages=pages)
    # Every intact row is newer than these dumps, or the same.
    source = Source(paths, pages, nothing, checkpoint.as_of, datetime.min, lacking, fills=fills)
    merge_source(sql, merge, source)
