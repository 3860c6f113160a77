"""Refuses a source that may be another wiki than the one that the lake holds under its name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from resources.errors import UserError
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.revisions import staged_rows
from wikiedits_assets.inputs.wiki_options import Refusal, changing_options
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import AnyPath, DataPath
from wikiedits_assets.mediawiki.identity import SAME_LOG_ITEM, SAME_REVISION
from wikiedits_assets.notices import counted
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.deleted_revisions.table import COPIED
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv.staged import due_checkpoints, held_paths

_FEW_PAGES, _MUCH = 10, 0.2
_SAMPLE = 100_000


class AnotherWikiError(UserError):
    """Only --replace overrules it."""


@dataclass(frozen=True)
class Overlap:
    """How many ids a source shares with the lake, and how many of those mean something else."""

    noun: str
    shared: int = 0
    contradicted: int = 0

    @property
    def is_foreign(self) -> bool:
        return 2 * self.contradicted > self.shared

    def refuse(self, source: object, wiki: str) -> None:
        if self.is_foreign:
            raise AnotherWikiError(
                f"{source} contradicts {self.contradicted:,} of the "
                f"{counted(self.shared, self.noun)} compared with the lake's {wiki}, so it may be "
                "another wiki. Give it a name of its own with --wiki, or pass --replace to put it "
                "in place of the stored one."
            )


def revision_overlap(sql: Session, new: Relation, old: Relation, step: int = 1) -> Overlap:
    """Compares every `step`th id."""
    return _overlap(sql, "revision", "revision_id", SAME_REVISION, new, old, step)


def log_overlap(sql: Session, new: Relation, old: Relation) -> Overlap:
    return _overlap(sql, "log item", "log_id", SAME_LOG_ITEM, new, old, 1)


def _overlap(
    sql: Session, noun: str, key: str, is_same: str, new: Relation, old: Relation, step: int
) -> Overlap:
    query = f"""SELECT count(*), count(*) FILTER (NOT is_same) FROM (
        SELECT bool_or({is_same}) AS is_same FROM $new AS new JOIN $old AS old USING ({key})
        WHERE {key} % {step} = 0 GROUP BY {key}
    )"""
    return Overlap(noun, *sql.row(query, new=new, old=old))


def overlap_with_lake(lake: Lakehouse, sql: Session, wiki: str, revisions: Relation) -> Overlap:
    """Compares revisions with the wiki's content, and with a sample of its TSV history."""
    if not sources_of(lake, wiki).kept() and not content_checkpoint(lake, wiki):
        return Overlap("revision")
    with_content = revision_overlap(sql, revisions, held_revisions(lake, sql, wiki))
    if with_content.is_foreign or not (paths := tsv_paths(lake, wiki)):
        return with_content
    step = 1 + sum(lake.storage.footer(path).num_rows for path in paths) // _SAMPLE
    with_history = revision_overlap(sql, revisions, history_revisions(sql, paths), step)
    return with_history if with_history.is_foreign else with_content


def is_much(removed: float, pages: int) -> bool:
    return removed > max(_FEW_PAGES, _MUCH * pages)


def refuse_removal(source: object, wiki: str, removed: str, pages: int) -> None:
    raise AnotherWikiError(
        f"{source} would remove {removed} of the {pages:,} pages of {wiki}, and no log shows that "
        "they were deleted. It may be another wiki, or incomplete. If they are gone, "
        "pass --replace."
    )


@contextmanager
def noting_refusal(lake: Lakehouse, wiki: str, is_build: bool) -> Iterator[None]:
    """Keeps a refusal for `status` and /health."""
    try:
        yield
    except AnotherWikiError as error:
        with changing_options(lake, wiki) as options:
            options.refusal = Refusal(reason=str(error), is_of_build=is_build)
        raise


def held_revisions(lake: Lakehouse, sql: Session, wiki: str) -> Relation:
    """Returns the revisions of the pages that exist, be they merged or only staged.

    The columns are those that deleted_revisions copies, and `api_move_dt`.
    """
    sources, checkpoint = (
        sources_of(lake, wiki),
        content_checkpoint(lake, wiki) or ContentCheckpoint(),
    )
    dumps = [dump for dump in sources.dumps() if dump.lineage == sources.lineage]
    is_ours = checkpoint.lineage == sources.lineage
    paths = lake.open(CONTENT_HISTORY).intact_paths((wiki,)) if is_ours else []
    waiting = [dump for dump in checkpoint.waiting(sources) if dump in dumps]
    rows = sql.relation(
        f"""SELECT {", ".join(COPIED)}, {sources.from_api("row_move_update_dt")} AS api_move_dt
        FROM $content UNION ALL SELECT {", ".join(COPIED)}, NULL FROM $waiting""",
        content=as_staged(sql, paths),
        waiting=staged_rows(lake, sql, wiki, sources, waiting).rows,
    )
    last = max((n for n, dump in enumerate(dumps) if dump.scope == "complete"), default=None)
    if last is None or not any(dump in waiting for dump in dumps[: last + 1]):
        return rows
    living = staged_rows(lake, sql, wiki, sources, dumps[last:]).rows
    query = "FROM $rows WHERE api_move_dt IS NOT NULL OR page_id IN (SELECT page_id FROM $living)"
    return sql.relation(query, rows=rows, living=living)


def as_staged(sql: Session, content_paths: Sequence[AnyPath]) -> Relation:
    content = sql.read_parquet(CONTENT_HISTORY.schema, content_paths)
    return sql.relation(sql_beside(__file__, "content_as_dump.sql"), content=content)


def tsv_paths(lake: Lakehouse, wiki: str) -> list[DataPath]:
    """Returns the files of the wiki's latest TSV snapshot, unless another wiki has replaced it."""
    lineage = sources_of(lake, wiki).lineage
    held = {
        k: c for k, c in due_checkpoints(lake, wiki).items() if c.files and c.lineage == lineage
    }
    latest = max(held, key=lambda key: (held[key].is_whole, key), default=None)
    return held_paths(lake, latest, held[latest].files) if latest else []


def history_revisions(sql: Session, paths: Sequence[AnyPath]) -> Relation:
    return sql.relation(
        """SELECT
            revision_id, event_timestamp AS revision_dt, revision_text_sha1 AS revision_sha1,
            page_id, coalesce(revision_is_deleted_by_page_deletion, false) AS is_deleted
        FROM $history WHERE event_entity = 'revision'""",
        history=sql.read_parquet(HISTORY.schema, paths),
    )
