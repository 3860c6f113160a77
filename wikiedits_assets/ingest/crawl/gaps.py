"""Fetches from a wiki's API the revisions that complete_against_history finds lacking."""

from dataclasses import dataclass
from functools import partial

from resources.action_api import ActionApi, Json
from resources.errors import UserError
from wikiedits_assets.ingest.fetched import merge_answers, page_relation, spool_revisions
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.apis import api_of
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.api.revisions import Fetcher, missing_pages
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.completeness import stored_gaps
from wikiedits_assets.tables.content_history.merge import Merge
from wikiedits_assets.tables.content_history.merge_dumps import in_stored_spelling
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY


@dataclass(frozen=True)
class _Answers:
    paths: list[str]
    pages: list[Json]
    fetched: set[int]
    unavailable: set[int]
    deleted_pages: set[int]


def repair_from_api(pipeline: Pipeline, wiki: str) -> None:
    """Says what it repaired and what remains. An API that fails leaves the tables as they are."""
    lake, sql = pipeline.lake, pipeline.duckdb
    limit = lake.settings.api_repair_limit
    wanted, lacking = _wanted(lake, sql, wiki, limit) if limit else ({}, 0)
    if not wanted:
        return
    notices.info(f"{wiki}: fetching {counted(len(wanted), 'revision')} from its API.")
    if not lake.settings.contact and len(wanted) > 500:
        notices.info("Wikimedia allows 20 times the rate once WIKIEDITS_CONTACT is set.")
    try:
        with api_of(lake, wiki) as api:
            answers = _ask(lake, api, wanted)
    except UserError as error:
        notices.warning(f"{wiki}: nothing was repaired. {error} Run build again to retry.")
        return
    pipeline.publish("content_history", partial(_draft, lake, sql, wiki, answers), sql)
    pipeline.follow_sources(wiki)
    report = [f"{wiki}: repaired {counted(len(answers.fetched), 'revision')}."]
    if answers.deleted_pages:
        report.append(f"The wiki has since deleted {counted(len(answers.deleted_pages), 'page')}.")
    if answers.unavailable:
        report.append(f"The API cannot give {counted(len(answers.unavailable), 'revision')}.")
    if left := lacking - len(wanted):
        report.append(
            f"API_REPAIR_LIMIT is {limit:,}, which leaves {left:,}. Run build again for more."
        )
    notices.info(" ".join(report))


def _wanted(lake: Lakehouse, sql: Session, wiki: str, limit: int) -> tuple[dict[int, int], int]:
    """Revisions with their pages, current ones first. And how many there are without a limit."""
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


def _ask(lake: Lakehouse, api: ActionApi, wanted: dict[int, int]) -> _Answers:
    fetcher = Fetcher(api)
    paths = spool_revisions(lake, fetcher.revisions(wanted))
    refused = wanted.keys() - fetcher.fetched
    deleted_pages = missing_pages(
        api, {wanted[number] for number in refused} - fetcher.pages.keys()
    )
    unavailable = {number for number in refused if wanted[number] not in deleted_pages}
    return _Answers(paths, fetcher.page_rows(), fetcher.fetched, unavailable, deleted_pages)


def _draft(lake: Lakehouse, sql: Session, wiki: str, answers: _Answers) -> Merge | None:
    merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    if (checkpoint := ContentCheckpoint.of(merge)) is None:
        return None
    stored = sql.read_parquet(CONTENT_HISTORY.schema, merge.paths)
    pages = in_stored_spelling(sql, page_relation(sql, answers.pages), stored)
    merge_answers(sql, merge, answers.paths, pages, answers.deleted_pages)
    checkpoint.unavailable = sorted({*checkpoint.unavailable, *answers.unavailable})
    checkpoint.deleted_pages = sorted({*checkpoint.deleted_pages, *answers.deleted_pages})
    checkpoint.save_in(merge)
    return merge
