"""Whether a dump is newer than a wiki's stored content, and whether it is the whole wiki."""

from datetime import datetime
from typing import Literal

from resources.errors import UserError
from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.xml_staging import ParsedDump
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.mediawiki.dump_names import xml_name
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import counted
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.times import tomorrow

Age = Literal["newest", "older", "unclear"]

_SHOWS_THE_HIDDEN = """
    SELECT count(*) FROM $rows AS dump JOIN $stored AS stored USING (revision_id)
    WHERE dump.user_is_visible > stored.user_is_visible
        OR dump.revision_comment_is_visible > stored.revision_comment_is_visible
        OR dump.revision_content_is_visible > stored.revision_content_is_visible"""


def admit(lake: Lakehouse, sql: AnySession, wiki: str, parsed: ParsedDump) -> StagedDump:
    """Places a dump against the stored content. Refuses it if merging would rest on a guess."""
    table, dump = lake.open(CONTENT_HISTORY), parsed.dump
    if not (checkpoint := content_checkpoint(lake, wiki)):
        return dump
    damaged = table.damaged((wiki,))
    intact = [path for path in table.paths((wiki,)) if path not in damaged]
    stored = sql.read_parquet(CONTENT_HISTORY.schema, intact)
    rows = sql.read_parquet(REVISIONS, parsed.paths)
    age = age_of(sql, dump, rows, stored, checkpoint)
    # A dump that was merged before may be what repairs a damaged file.
    if age == "older" or (age == "unclear" and damaged and dump.fingerprint in checkpoint.merged):
        return dump
    if age == "unclear":
        raise UserError(
            f"{dump} may be older than the stored content of {wiki}: it was loaded before, ends "
            "before the last stored edit, or shows what is now hidden. "
            "Say when it was made with --as-of TIME."
        )
    if dump.scope is None:
        lacking = sql.value(
            """SELECT count(DISTINCT page_id) FROM $stored ANTI JOIN $rows USING (page_id)
            WHERE row_move_update_dt <= $date""",
            stored=stored,
            rows=rows,
            date=ContentCheckpoint.after(dump, checkpoint).live_wins_after,
        )
        if lacking:
            raise UserError(
                f"{dump} lacks {counted(lacking, 'stored page')} of {wiki}. Pass --complete if it "
                "is the whole wiki and they were deleted, or --partial to keep them."
            )
    has_every_page = dump.scope is None and not damaged
    return dump.model_copy(
        update={"follows": checkpoint.date_for(dump), "has_every_page": has_every_page}
    )


def age_of(
    sql: AnySession,
    dump: StagedDump,
    rows: Relation,
    stored: Relation,
    checkpoint: ContentCheckpoint,
) -> Age:
    """Reads the dump's rows and the stored ones only where dates alone don't tell."""
    made, stored_date = dump.made, checkpoint.date_for(dump)
    # Dumps of one date are stored as microseconds apart, in the order of their loading.
    if made.last < stored_date.replace(microsecond=0):
        return "older"
    is_same_run = made == checkpoint.made != Span() and xml_name(dump.files[0].path.name).kind
    if made.first == made.last or is_same_run or [dump.fingerprint] == checkpoint.merged[-1:]:
        return "newest"
    if made.first > stored_date:
        # An undated dump may have been made at any time until it was loaded.
        may_be_older = made.first < min(checkpoint.made.last, checkpoint.merged_at)
        is_unclear = may_be_older and sql.value(_SHOWS_THE_HIDDEN, rows=rows, stored=stored)
        return "unclear" if is_unclear else "newest"
    # The parts of one dump end at different times, so a dated one answers for its own pages.
    is_dated_part = dump.scope == "partial" and made != Span()
    last_stored_edit = sql.value(
        "SELECT max(revision_dt) FROM $stored WHERE revision_dt < $limit"
        + (" AND page_id IN (SELECT page_id FROM $rows)" if is_dated_part else ""),
        stored=stored,
        rows=rows,
        limit=tomorrow(),
    )
    ends_early = last_stored_edit and (dump.last_edit or datetime.min) < last_stored_edit
    return "unclear" if ends_early or dump.fingerprint in checkpoint.merged else "newest"
