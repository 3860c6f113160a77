"""Whether a dump is newer than a wiki's stored content, and whether it is the whole wiki."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel

from resources.errors import UserError
from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.xml_staging import staged_paths
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse, StoredTable
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.mediawiki.dump_names import xml_name
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import counted
from wikiedits_assets.tables.content_history.merge import Merge
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.times import FIRST_WIKI_EDIT, tomorrow

Age = Literal["newest", "older", "unclear"]

_SHOWS_THE_HIDDEN = """
    SELECT count(*) FROM dump JOIN stored USING (revision_id)
    WHERE dump.user_is_visible > stored.user_is_visible
        OR dump.revision_comment_is_visible > stored.revision_comment_is_visible
        OR dump.revision_content_is_visible > stored.revision_content_is_visible"""


class ContentCheckpoint(BaseModel):
    """Committed with a wiki's rows in content_history."""

    as_of: datetime
    """The stored state is no older than this."""
    made: Span
    """What is known of the date of the last dump merged."""
    merged_at: datetime
    merged: list[str]
    """The fingerprints of the dumps that were merged, newest last."""
    considered: list[datetime]
    """Staged dumps that were merged or passed over as older, by the time of their acceptance."""
    events_applied: int = 0
    """The last batch of edit_events that was applied."""
    wanted: dict[int, tuple[int | None, datetime]] = {}
    """Revisions whose text the API could not give yet, each with its page and since when."""

    @classmethod
    def of(cls, draft: Draft) -> Self | None:
        return cls.model_validate_json(draft.checkpoint) if draft.checkpoint else None

    @classmethod
    def stored_in(cls, stored: StoredTable) -> dict[str, Self]:
        """By wiki."""
        return {
            wiki: cls.model_validate_json(text) for (wiki,), text in stored.checkpoints().items()
        }

    @classmethod
    def after(cls, dump: StagedDump, before: Self | None) -> Self:
        if before and dump.accepted in before.considered:
            return before
        last_edit = min(dump.last_edit or FIRST_WIKI_EDIT, dump.made.last)
        merged = [other for other in before.merged if other != dump.fingerprint] if before else []
        return cls(
            as_of=max(dump.made.first, last_edit, before.date_for(dump) if before else last_edit),
            made=dump.made,
            merged_at=dump.accepted,
            merged=[*merged, dump.fingerprint],
            considered=[*(before.considered if before else ()), dump.accepted],
            events_applied=before.events_applied if before else 0,
            wanted=before.wanted if before else {},
        )

    @property
    def live_wins_after(self) -> datetime:
        """What the API said after this is newer than the last dump. An undated one is newest."""
        if not self.events_applied:
            return datetime.max
        return self.merged_at if self.made == Span() else min(self.as_of, self.merged_at)

    def date_for(self, dump: StagedDump) -> datetime:
        """A date mistyped into the future counts as that of its load, so it freezes nothing."""
        return self.as_of if dump.made.first > tomorrow() else min(self.as_of, self.merged_at)


def refuse_on_doubt(lake: Lakehouse, sql: AnySession, wiki: str, dump: StagedDump) -> None:
    """Stops a load, before any table changes, if merging it would rest on a guess."""
    stored = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    sql.register_parquet("stored", CONTENT_HISTORY.schema, stored.paths)
    sql.register_parquet("dump", REVISIONS, staged_paths(lake, sql, [dump]))
    age = age_of(sql, dump, ContentCheckpoint.of(stored))
    if age == "unclear":
        raise UserError(
            f"{dump} may be older than the stored content of {wiki}: it was loaded before, ends "
            "before the last stored edit, or shows what is now hidden. "
            "Say when it was made with --as-of TIME."
        )
    if age == "newest" and dump.scope is None:
        query = """SELECT count(DISTINCT page_id) FROM stored ANTI JOIN dump USING (page_id)
            WHERE row_move_update_dt <= $date"""
        date = ContentCheckpoint.after(dump, ContentCheckpoint.of(stored)).live_wins_after
        if lacking := sql.value(query, date=date):
            raise UserError(
                f"{dump} lacks {counted(lacking, 'stored page')} of {wiki}. Pass --complete if it "
                "is the whole wiki and they were deleted, or --partial to keep them."
            )


def age_of(sql: AnySession, dump: StagedDump, checkpoint: ContentCheckpoint | None) -> Age:
    """Reads the views `dump` and `stored` where dates alone don't tell."""
    if checkpoint is None:
        return "newest"
    made, stored_date = dump.made, checkpoint.date_for(dump)
    if made.last < stored_date:
        return "older"
    is_same_run = made == checkpoint.made != Span() and xml_name(dump.files[0].path.name).kind
    if made.first == made.last or is_same_run or dump.fingerprint == checkpoint.merged[-1]:
        return "newest"
    if made.first > stored_date:
        # An undated dump may have been made at any time until it was loaded.
        may_be_older = made.first < min(checkpoint.made.last, checkpoint.merged_at)
        return "unclear" if may_be_older and sql.value(_SHOWS_THE_HIDDEN) else "newest"
    # The parts of one dump end at different times, so a dated one answers for its own pages.
    is_dated_part = dump.scope == "partial" and made != Span()
    last_stored_edit = sql.value(
        "SELECT max(revision_dt) FROM stored WHERE revision_dt < $limit"
        + (" AND page_id IN (SELECT page_id FROM dump)" if is_dated_part else ""),
        limit=tomorrow(),
    )
    ends_early = last_stored_edit and (dump.last_edit or datetime.min) < last_stored_edit
    return "unclear" if ends_early or dump.fingerprint in checkpoint.merged else "newest"
