"""Brings a wiki's tables into line with its list of sources."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from resources.errors import UserError, each_in_turn
from wikiedits_assets.ingest.dumps.admission import admit
from wikiedits_assets.ingest.dumps.staging import stage_tsv, stage_xml
from wikiedits_assets.ingest.dumps.taking_back import take_back
from wikiedits_assets.ingest.lineage import noting_refusal
from wikiedits_assets.ingest.pipeline import Pipeline, Result, outdated
from wikiedits_assets.inputs.manifest import InputManifest
from wikiedits_assets.inputs.sources.table import sources_by_wiki, sources_of
from wikiedits_assets.inputs.staged.parsing import ParsedDump
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS, staged_of
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import refuse_damaged
from wikiedits_assets.maintenance.staged import tidy_staged
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.redaction.ledger import gather_hidden
from wikiedits_assets.redaction.stores import redact_draft, redact_wiki
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.content_history.merge_dumps import draft_merge
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.deleted_revisions.store import note_deletions
from wikiedits_assets.tables.discovery import declarations, stored_wikis
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.xml.draft import draft_from_xml, due_snapshots, has_tsv


@contextmanager
def taking_in(pipeline: Pipeline, wiki: str, is_build: bool) -> Iterator[None]:
    """For staging a wiki's sources. Those that got in are built, even if a later one is refused."""
    lake, before = pipeline.lake, sources_of(pipeline.lake, wiki)
    try:
        with lake.lock(f"xml-{wiki}"), noting_refusal(lake, wiki, is_build):
            yield
    except UserError:
        if sources_of(lake, wiki) != before:
            refresh(pipeline, wiki)
        raise
    refresh(pipeline, wiki)


def stage_snapshot(
    pipeline: Pipeline,
    partition: Partition,
    manifest: InputManifest,
    xml: Sequence[ParsedDump],
    replaces: bool,
    logs: Sequence[Relation] = (),
) -> None:
    lake, wiki = pipeline.lake, partition.wiki
    notices.info(f"Building {partition}.")
    xml = sorted(xml, key=lambda parsed: (parsed.source.stated.first, parsed.source.made.first))
    if manifest.tsv:
        for parsed in xml[:1]:  # If that is refused, so is the history that it came with.
            admit(lake, pipeline.duckdb, wiki, parsed, replaces, logs)
        stage_tsv(pipeline, partition, manifest, replaces)
    for parsed in xml:
        dump = stage_xml(pipeline, wiki, parsed, replaces, logs)
        if dump.is_current_only and not manifest.build:
            notices.info(
                f"{dump} has only each page's current revision. It feeds the content tables, "
                "but not history or edit_hourly, where it would give wrong counts."
            )
        elif not manifest.build and has_tsv(lake, wiki):
            notices.info(f"{wiki} has Wikimedia's own history, which XML never displaces.")
    if manifest.tsv or xml:
        pipeline.on_result(Result("dump_files", partition, report=inputs_report(lake, partition)))


def refresh(pipeline: Pipeline, wiki: str) -> int:
    """Brings all of a wiki's tables up to date with its sources. Returns how many changed."""
    lake = pipeline.lake
    with lake.lock(f"xml-{wiki}"):
        take_back(pipeline, wiki)
        note_deletions(lake, pipeline.duckdb, wiki)
        for partition in (behind := outdated_history(lake, wiki, or_damaged=True)):
            history_from_xml(pipeline, partition)
        # Edit counts come first, so that they need not wait for the repair of a content file.
        count = len(behind) + pipeline.follow_sources(wiki, of=HISTORY)
        stored = content_checkpoint(lake, wiki) or ContentCheckpoint()
        # Loading a file again repairs its text, which only a deep run carries downstream.
        deep = stored.is_reloading(sources_of(lake, wiki))
        count += merge_dumps(pipeline, wiki)
    return count + pipeline.follow_sources(wiki, deep=deep)


def refresh_all(pipeline: Pipeline) -> int:
    """Refreshes every wiki, though one fails."""
    return sum(each_in_turn(partial(refresh, pipeline, w) for w in stored_wikis(pipeline.lake)))


def is_behind(lake: Lakehouse) -> bool:
    """Whether `refresh_all` has anything to do, damaged files aside."""
    stored = ContentCheckpoint.stored_in(lake.open(CONTENT_HISTORY))
    return (
        any(staged_of(lake).values())
        or any(
            stored.get(wiki, ContentCheckpoint()).is_behind(sources)
            for wiki, sources in sources_by_wiki(lake).items()
        )
        or bool(outdated_history(lake))
        or any(outdated(lake, declared) for declared in declarations().values())
    )


def history_from_xml(pipeline: Pipeline, partition: Partition) -> None:
    lake, sql = pipeline.lake, pipeline.duckdb
    damaged = lake.open(XML_REVISIONS).damaged(partition)
    refuse_damaged(
        [p for dump in sources_of(lake, partition.wiki).dumps() for p in dump.own(damaged)]
    )

    def prepare() -> Draft | None:
        if draft := draft_from_xml(lake, pipeline.engine, partition):
            redact_draft(sql, "history", draft, gather_hidden(lake, sql, partition.wiki))
        return draft

    pipeline.publish("history", prepare)


def outdated_history(lake: Lakehouse, *wiki: str, or_damaged: bool = False) -> list[Partition]:
    """Returns the partitions whose staged XML or log has changed."""
    history = lake.open(HISTORY)
    return [
        partition
        for partition, due in due_snapshots(lake, *wiki).items()
        if due.version != history.source_version(partition)
        or (or_damaged and history.damaged(partition))
    ]


def merge_dumps(pipeline: Pipeline, wiki: str, repairs: bool = False) -> bool:
    """Merges the dumps that wait, in one commit. `repairs` merges the last ones again."""
    lake, sources = pipeline.lake, sources_of(pipeline.lake, wiki)
    stored = content_checkpoint(lake, wiki) or ContentCheckpoint()
    # What the wiki's API has said since is newer than any dump, and `build` repairs that.
    again, is_behind = repairs and not stored.crawl, stored.is_behind(sources)
    if sources.dumps() and (again or is_behind):
        last = sources.dumps()[-1]
        if (
            is_behind
            and stored.merged
            and (stored.waiting(sources) != [last] or last.may_have_holes)
        ):
            # Older rows are read again, and more may be hidden than when they were stored.
            redact_wiki(lake, pipeline.duckdb, wiki, only=("xml_revisions", "content_history"))
        # Spark cannot merge into a table while one of its files is gone.
        sql = pipeline.duckdb if lake.open(CONTENT_HISTORY).damaged((wiki,)) else pipeline.engine
        pipeline.publish("content_history", partial(draft_merge, lake, sql, wiki, again), sql)
    tidy_staged(lake, wiki)
    return is_behind


def inputs_report(lake: Lakehouse, partition: Partition) -> dict[str, Any]:
    sources = [
        s for s in sources_of(lake, partition.wiki).kept() if s.snapshot == partition.snapshot
    ]
    paths = [str(file.path) for source in sources for file in source.files]
    return {"files": len(paths), "paths": paths}
