"""Merges a wiki's staged dumps into content_history."""

from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.maintenance.staged import tidy_staged
from wikiedits_assets.redaction.stores import redact_wiki
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.content_history.merge_dumps import draft_merge
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.versions import Version, code_version


def merge_dumps(pipeline: Pipeline, wiki: str, repairs: bool = False) -> None:
    """Merges the dumps that wait, in one commit. `repairs` merges the last ones again."""
    lake, sources = pipeline.lake, sources_of(pipeline.lake, wiki)
    stored = content_checkpoint(lake, wiki) or ContentCheckpoint()
    # What the wiki's API has said since is newer than any dump, and `build` repairs that.
    again, is_behind = repairs and not stored.crawl, stored.is_behind(sources)

    def prepare() -> Draft | None:
        if (draft := draft_merge(lake, sql, wiki, again)) and (again or not stored.merged):
            draft.source_version = str(Version(code_version("content_history")))
        return draft

    if sources.dumps() and (again or is_behind):
        last = sources.dumps()[-1]
        is_plain = stored.waiting(sources) == [last] and not last.may_have_holes
        if is_behind and stored.merged and not is_plain:
            # Older rows are read again, and more may be hidden than when they were stored.
            redact_wiki(lake, pipeline.duckdb, wiki, only=("xml_revisions", "content_history"))
        # Spark cannot merge into a table while one of its files is gone.
        sql = pipeline.duckdb if lake.open(CONTENT_HISTORY).damaged((wiki,)) else pipeline.engine
        pipeline.publish("content_history", prepare, sql)
    tidy_staged(lake, pipeline.duckdb, wiki)
