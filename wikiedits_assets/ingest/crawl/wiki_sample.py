"""Holds a wiki against the lake before its API changes anything, on a sample of all its pages."""

from datetime import timedelta

from resources.action_api import IDS_PER_REQUEST, ActionApi
from wikiedits_assets.ingest.crawl.log import read_recent_log
from wikiedits_assets.ingest.fetched import spool_revisions
from wikiedits_assets.ingest.lineage import (
    AnotherWikiError,
    Overlap,
    held_revisions,
    history_revisions,
    is_much,
    refuse_removal,
    revision_overlap,
    tsv_paths,
)
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.api.revisions import Fetcher, missing_pages
from wikiedits_assets.mediawiki.identity import SAME_REVISION
from wikiedits_assets.mediawiki.logs.items import as_arrow
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.deleted_revisions.store import fates
from wikiedits_assets.times import FIRST_WIKI_EDIT

_GLANCE, _CLOSE_LOOK = IDS_PER_REQUEST // 2, 500
"""How many pages, and how many revisions, are asked for: at first, and once any is amiss."""
_MARGIN = timedelta(days=1)


def judge_wiki(
    lake: Lakehouse, sql: Session, api: ActionApi, wiki: str, replaces: bool = False
) -> Overlap:
    """Refuses a wiki that contradicts the lake or has lost much of it, unless `replaces`."""
    held, checkpoint = held_revisions(lake, sql, wiki), content_checkpoint(lake, wiki)
    if not (pages := sql.value("SELECT count(DISTINCT page_id) FROM $held", held=held)):
        history = history_revisions(sql, tsv_paths(lake, wiki))
        held = sql.relation("FROM $history WHERE NOT is_deleted", history=history)
    for size in (_GLANCE, _CLOSE_LOOK):
        overlap, asked, lost = _sample(lake, sql, api, held, size)
        if not (overlap.contradicted or lost) or asked < size:
            break
    if replaces or not (lost or overlap.contradicted):
        return overlap
    source = f"The wiki at {api.url}"
    overlap.refuse(source, wiki)
    is_known = checkpoint and checkpoint.crawl and checkpoint.crawl.url == api.url
    if not (overlap.shared or is_known):
        raise AnotherWikiError(
            f"The lake's {wiki} is another wiki than the one at {api.url}: they share no revision. "
            "Give this one a name of its own with --wiki, or pass --replace."
        )
    # A wiki can purge its pages' old revisions.
    if is_much(pages * len(lost) / asked, pages) and (lost := [*missing_pages(api, set(lost))]):
        wholes = [d.date for d in sources_of(lake, wiki).dumps() if d.scope != "partial"]
        since = max(wholes, default=FIRST_WIKI_EDIT) - _MARGIN
        log = sql.from_arrow(as_arrow(read_recent_log(api, since)))
        gone = sql.relation(
            "FROM $held SEMI JOIN $lost USING (page_id)", held=held, lost=sql.ids("page_id", lost)
        )
        explained = sql.value(
            "SELECT count(*) FROM $fates", fates=fates(lake, sql, wiki, gone, log)
        )
        if is_much(removed := round(pages * (len(lost) - explained) / asked), pages):
            figure = f"{'about ' * (asked < pages)}{removed:,}"
            refuse_removal(source, wiki, figure, pages)
    return overlap


def _sample(
    lake: Lakehouse, sql: Session, api: ActionApi, held: Relation, size: int
) -> tuple[Overlap, int, list[int]]:
    """Returns how revisions compare, how many pages were asked for, and those that are gone.

    A page is there if its oldest stored revision is. A restored backup loses the newest.
    """
    columns = "page_id, revision_id, revision_dt, revision_sha1"
    firsts, others = (
        sql.materialize(
            f"SELECT {columns} FROM $held SEMI JOIN ({ids}) USING (revision_id)", held=held
        )
        for ids in (
            f"""SELECT min(revision_id) AS revision_id FROM $held
            GROUP BY page_id ORDER BY hash(page_id) LIMIT {size}""",
            f"SELECT revision_id FROM $held ORDER BY hash(revision_id) LIMIT {size}",
        )
    )
    sample = sql.rows("SELECT DISTINCT revision_id FROM $all", all=sql.union(firsts, others))
    pieces = Fetcher(api, keeps_stubs=True).revisions((number for (number,) in sample), text=False)
    answers = sql.read_parquet(REVISIONS, spool_revisions(lake, pieces))
    found = sql.rows(
        f"""SELECT old.page_id, count(new.revision_id) > 0 FROM $firsts AS old
        LEFT JOIN $answers AS new ON {SAME_REVISION}
        GROUP BY old.page_id""",
        firsts=firsts,
        answers=answers,
    )
    overlap = revision_overlap(sql, answers, others)
    return overlap, len(found), [page_id for page_id, is_there in found if not is_there]
