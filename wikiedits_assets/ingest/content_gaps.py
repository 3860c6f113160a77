"""Fetches from a wiki's API the revisions that complete_against_history finds lacking."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from uuid import uuid4

import pyarrow as pa

from resources.action_api import ActionApi, Json, by_request
from resources.errors import UserError
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.apis import api_of
from wikiedits_assets.inputs.xml_revisions import XML_REVISIONS
from wikiedits_assets.lakehouse.duckdb_session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_rows
from wikiedits_assets.lakehouse.schema import BIGINT
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.api_revisions import Fetcher
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint
from wikiedits_assets.tables.content_history.completeness import stored_gaps
from wikiedits_assets.tables.content_history.merge import PAGE_COLUMNS, Merge, Source, merge_source
from wikiedits_assets.tables.content_history.merge_dumps import in_stored_spelling
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.times import utc_now


@dataclass(frozen=True)
class _Answers:
    as_of: datetime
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
        unavailable=_ids(sql, "revision_id", set(checkpoint.unavailable)),
    )
    rows = sql.rows(
        f"""SELECT revision_id, page_id FROM $unasked
        ORDER BY is_newest DESC, revision_id DESC LIMIT {limit}""",
        unasked=unasked,
    )
    return dict(rows), sql.value("SELECT count(*) FROM $unasked", unasked=unasked)


def _ask(lake: Lakehouse, api: ActionApi, wanted: dict[int, int]) -> _Answers:
    now, fetcher, stem = utc_now(), Fetcher(api), f"{lake.new_folder()}/{uuid4().hex}"
    paths = write_rows(fetcher.revisions(wanted), lake.storage, stem, XML_REVISIONS)
    refused = wanted.keys() - fetcher.fetched
    deleted_pages = {
        page["pageid"]
        for ids in by_request(sorted({wanted[number] for number in refused} - fetcher.pages.keys()))
        for reply in api.query(pageids=ids, prop="info")
        for page in reply.get("pages", ())
        if page.get("missing")
    }
    unavailable = {number for number in refused if wanted[number] not in deleted_pages}
    return _Answers(now, paths, fetcher.page_rows(), fetcher.fetched, unavailable, deleted_pages)


def _draft(lake: Lakehouse, sql: Session, wiki: str, answers: _Answers) -> Merge | None:
    merge = Merge(lake.open(CONTENT_HISTORY), (wiki,))
    if (checkpoint := ContentCheckpoint.of(merge)) is None:
        return None
    page_schema = pa.schema([REVISIONS.field(name) for name in PAGE_COLUMNS])
    pages = sql.from_arrow(pa.Table.from_pylist(answers.pages, page_schema))
    pages = in_stored_spelling(sql, pages, sql.read_parquet(CONTENT_HISTORY.schema, merge.paths))
    cleared = _ids(sql, "page_id", answers.deleted_pages)
    source = Source(answers.paths, pages, cleared, answers.as_of, answers.as_of, is_small=True)
    merge_source(sql, merge, source)
    checkpoint.has_asked_api = True
    checkpoint.unavailable = sorted({*checkpoint.unavailable, *answers.unavailable})
    checkpoint.deleted_pages = sorted({*checkpoint.deleted_pages, *answers.deleted_pages})
    checkpoint.save_in(merge)
    return merge


def _ids(sql: Session, name: str, ids: set[int]) -> Relation:
    return sql.from_arrow(pa.table({name: pa.array(list(ids), BIGINT)}))
