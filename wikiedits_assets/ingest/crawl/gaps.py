"""Fetches from a wiki's API the revisions that complete_against_history finds lacking."""

from collections.abc import Iterator

import pyarrow as pa

from resources.contact import is_recognised
from resources.errors import UserError
from wikiedits_assets.ingest.fetched import (
    Answers,
    Interruption,
    merge_from_api,
    page_relation,
    spool_revisions,
)
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.apis import api_of
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.api.revisions import Fetcher, missing_pages
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.completeness import stored_gaps
from wikiedits_assets.tables.content_history.merge import Merge
from wikiedits_assets.tables.content_history.merge_dumps import in_stored_spelling
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY


def repair_from_api(pipeline: Pipeline, wiki: str) -> None:
    """Says what it repaired and what remains. If the API fails, what it has given is kept."""
    lake, sql = pipeline.lake, pipeline.duckdb
    limit = lake.settings.api_repair_limit
    wanted, lacking = _wanted(lake, sql, wiki, limit) if limit else ({}, 0)
    if not wanted:
        return
    notices.info(f"{wiki}: fetching {counted(len(wanted), 'revision')} from its API.")
    if not is_recognised(lake.settings.contact) and len(wanted) > 500:
        notices.info("Wikimedia allows 20 times the rate once WIKIEDITS_CONTACT is set.")
    interruption, deleted, unavailable = Interruption(), set[int](), set[int]()

    def pieces(fetcher: Fetcher) -> Iterator[pa.Table]:
        yield from fetcher.revisions(wanted)
        fetcher.page_rows()
        # One that came without its text is asked for again by the next build.
        refused = wanted.keys() - fetcher.fetched - fetcher.stubs
        doubtful = {wanted[number] for number in refused} - fetcher.pages.keys()
        deleted.update(missing_pages(fetcher.api, doubtful))
        unavailable.update(number for number in refused if wanted[number] not in deleted)

    try:
        with api_of(lake, wiki) as api:
            paths = spool_revisions(lake, interruption.cut_short(pieces(fetcher := Fetcher(api))))
    except UserError as error:
        notices.warning(f"{wiki}: nothing was repaired. {error} Run build again to retry.")
        return

    def answer(stored: Relation, checkpoint: ContentCheckpoint) -> Answers:
        checkpoint.unavailable = sorted({*checkpoint.unavailable, *unavailable})
        checkpoint.deleted_pages = sorted({*checkpoint.deleted_pages, *deleted})
        pages = in_stored_spelling(sql, page_relation(sql, fetcher.described_pages()), stored)
        return Answers(paths, pages, deleted, checkpoint)

    merge_from_api(pipeline, wiki, answer)
    if interruption.error:
        notices.warning(f"{wiki}: only some were repaired. {interruption.error} Run build again.")
        return
    report = [f"{wiki}: repaired {counted(len(fetcher.fetched), 'revision')}."]
    if deleted:
        report.append(f"The wiki has since deleted {counted(len(deleted), 'page')}.")
    if unavailable:
        report.append(f"The API cannot give {counted(len(unavailable), 'revision')}.")
    if left := lacking - len(wanted):
        report.append(
            f"API_REPAIR_LIMIT is {limit:,}, which leaves {left:,}. Run build again for more."
        )
    notices.info(" ".join(report))


def _wanted(lake: Lakehouse, sql: Session, wiki: str, limit: int) -> tuple[dict[int, int], int]:
    """Returns the revisions to fetch with their pages, current ones first, and how many lack."""
    draft = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    checkpoint, gaps = ContentCheckpoint.of(draft), stored_gaps(lake, sql, draft)
    if not (checkpoint and gaps):
        return {}, 0
    unasked = sql.relation(
        "FROM $gaps ANTI JOIN $unavailable USING (revision_id)",
        gaps=gaps,
        unavailable=sql.ids("revision_id", checkpoint.unavailable),
    )
    rows = sql.rows(
        f"""SELECT revision_id, page_id FROM $unasked
        ORDER BY is_newest DESC, revision_id DESC LIMIT {limit}""",
        unasked=unasked,
    )
    return dict(rows), sql.value("SELECT count(*) FROM $unasked", unasked=unasked)
