"""Lets go of a missing or cut data file, but only when every row of it has been made again."""

from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.staged.revisions import given_by, staged_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import DamagedDataFileError
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.against_history import known_revisions
from wikiedits_assets.tables.content_history.completeness import stored_gaps
from wikiedits_assets.tables.content_history.merge import Merge
from wikiedits_assets.tables.content_history.merge_policy import MergePlan
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY


def refuse_loss(
    lake: Lakehouse,
    sql: AnySession,
    merge: Merge,
    plan: MergePlan,
    intact: Relation,
    merged_before: list[Source],
) -> None:
    """Raises unless the merge has made up for the damaged files that it left out."""
    (wiki,), damaged = merge.partition, merge.stored.damaged(merge.partition)
    in_lost_files = " OR ".join(
        "revision_id BETWEEN {} AND {}".format(
            *merge.stored.bounds(merge.before[path], "revision_id")
        )
        for path in damaged
    )
    staged, names = staged_of(lake, wiki), ", ".join(path.location for path in damaged)
    whole = plan.removes_revisions
    is_replaced = whole is not None and whole.has_text and staged[whole.prefix]
    if whole and is_replaced and whole.may_have_holes:
        # What the export lacks may have been in the lost file alone.
        gaps = known_revisions(lake, sql, wiki, whole).is_recent and stored_gaps(lake, sql, merge)
        query = f"SELECT count(*) FROM $gaps WHERE {in_lost_files}"
        is_replaced = bool(gaps) and not sql.value(query, gaps=gaps)
    lost = found = sum(map(merge.live_rows, damaged))
    if not is_replaced:
        found = sql.value(
            f"""SELECT count(*) FROM $rows
            ANTI JOIN $intact USING (revision_id) SEMI JOIN $known USING (revision_id)
            WHERE ({in_lost_files}) AND (
                row_content_update_dt IS NOT NULL OR NOT revision_content_is_visible
                OR revision_id NOT IN (SELECT revision_id FROM $had_text)
            )""",
            rows=sql.read_parquet(CONTENT_HISTORY.schema, merge.paths),
            intact=intact,
            known=given_by(lake, sql, wiki, merged_before),
            had_text=given_by(lake, sql, wiki, [dump for dump in merged_before if dump.has_text]),
        )
    if found < lost:
        last_resort = "load a whole dump with --complete."
        if any(dump.may_have_holes for dump in plan.givers):
            last_resort = f"drop {wiki} and build it anew: an export may lack what the file held."
        raise DamagedDataFileError(
            f"{names} is missing or cut off, with {counted(lost, 'revision')} of {wiki}, and only "
            f"{found:,} can be made again. Nothing was changed. Put the file back, or load the "
            f"dumps that it came from again, or {last_resort}"
        )
    notices.info(f"{names} could not be read, and is made again.")
