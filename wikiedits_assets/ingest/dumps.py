"""Takes dumps into xml_revisions, history and content_history."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from resources.errors import each_in_turn
from wikiedits_assets.ingest.pipeline import Pipeline, Result, outdated, refuse_damaged
from wikiedits_assets.inputs.from_site import discarding_damaged_downloads
from wikiedits_assets.inputs.manifest import DumpFile, InputManifest, StagedDump
from wikiedits_assets.inputs.wiki_options import changing_options, wiki_options
from wikiedits_assets.inputs.xml_revisions import (
    XML_REVISIONS,
    draft_with,
    draft_without_text,
    staged_by_partition,
    staged_dumps,
)
from wikiedits_assets.inputs.xml_staging import ParsedDump
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_chunks import read_header
from wikiedits_assets.notices import notices
from wikiedits_assets.redaction.ledger import withdraw
from wikiedits_assets.redaction.stores import redact_dump, redact_wiki
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.content_history.merge_dumps import (
    draft_merge,
    last_merged_dump,
    unmerged_dumps,
)
from wikiedits_assets.tables.content_history.merge_policy import admit
from wikiedits_assets.tables.content_history.repair import draft_repair
from wikiedits_assets.tables.discovery import declarations, stored_wikis
from wikiedits_assets.tables.history.from_tsv import draft_from_tsv
from wikiedits_assets.tables.history.from_xml import draft_from_xml, due_versions, history_dumps
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.namespaces.drafts import draft_from_dump
from wikiedits_assets.times import utc_now


def ingest(
    pipeline: Pipeline,
    partition: Partition,
    manifest: InputManifest,
    xml: Iterable[ParsedDump],
    once_staged: Callable[[], None] = lambda: None,
) -> None:
    """Builds every table that one snapshot's files feed. What is refused changes none."""
    lake, wiki = pipeline.lake, partition.wiki
    notices.info(f"Building {partition}.")
    with lake.lock(f"xml-{wiki}"):
        admitted = [replace(new, dump=admit(lake, pipeline.engine, wiki, new)) for new in xml]
        if manifest.tsv:
            history_from_tsv(pipeline, partition, manifest)
        for parsed in sorted(admitted, key=lambda new: (new.dump.made.first, new.dump.as_of)):
            stage(pipeline, partition, parsed, is_asked_for=manifest.build is not None)
            store_namespaces(pipeline, wiki, parsed.dump.files[0])
        once_staged()
        if manifest.tsv or admitted:
            report = inputs_report(lake, partition, manifest.tsv)
            pipeline.on_result(Result("dump_files", partition, report=report))
        if partition.snapshot in wiki_options(lake, wiki).dropped:
            with changing_options(lake, wiki) as options:
                options.dropped.remove(partition.snapshot)
    refresh(pipeline, wiki)


def refresh(pipeline: Pipeline, wiki: str) -> int:
    """Brings all of a wiki's tables up to date with its staged dumps. Returns how many changed."""
    lake = pipeline.lake
    with lake.lock(f"xml-{wiki}"):
        for partition in (behind := outdated_history(lake, wiki, or_damaged=True)):
            history_from_xml(pipeline, partition)
        # Edit counts come first, so that they need not wait for the repair of a content file.
        count = len(behind) + pipeline.follow_sources(wiki, of=HISTORY)
        stored = content_checkpoint(lake, wiki)
        # Loading a file again repairs its text, which only a deep run carries downstream.
        deep = any(stored and d.fingerprint in stored.merged for d in unmerged_dumps(lake, wiki))
        count += merge_dumps(pipeline, wiki)
    return count + pipeline.follow_sources(wiki, deep=deep)


def refresh_all(pipeline: Pipeline) -> int:
    """Every wiki, though one fails."""
    return sum(each_in_turn(partial(refresh, pipeline, w) for w in stored_wikis(pipeline.lake)))


def is_behind(lake: Lakehouse) -> bool:
    """Whether `refresh_all` has anything to do, damaged files aside."""
    staged = staged_by_partition(lake).values()
    return (
        any(dump.holds_text for dumps in staged for dump in dumps)
        or bool(outdated_history(lake))
        or any(outdated(lake, declared) for declared in declarations().values())
    )


def store_namespaces(pipeline: Pipeline, wiki: str, file: DumpFile) -> None:
    prepare = partial(draft_from_dump, pipeline.lake, pipeline.duckdb, wiki, read_header(file.path))
    pipeline.publish("namespaces", prepare, pipeline.duckdb)


def history_from_tsv(pipeline: Pipeline, partition: Partition, manifest: InputManifest) -> None:
    def prepare() -> Draft:
        draft = draft_from_tsv(pipeline.lake, pipeline.engine, partition, manifest)
        redact_dump(pipeline.lake, pipeline.duckdb, declarations()["history"], draft)
        return draft

    with discarding_damaged_downloads(pipeline.lake.home):
        pipeline.publish("history", prepare)


def history_from_xml(pipeline: Pipeline, partition: Partition) -> None:
    refuse_damaged(pipeline.lake.open(XML_REVISIONS), partition)
    pipeline.publish("history", partial(draft_from_xml, pipeline.lake, pipeline.engine, partition))


def outdated_history(lake: Lakehouse, *wiki: str, or_damaged: bool = False) -> list[Partition]:
    """The partitions whose staged XML or log has changed."""
    history = lake.open(HISTORY)
    return [
        partition
        for partition, version in due_versions(lake, *wiki).items()
        if version != history.source_version(partition)
        or (or_damaged and history.damaged(partition))
    ]


def merge_dumps(pipeline: Pipeline, wiki: str, repairs: bool = False) -> int:
    """Merges the dumps that wait, a commit each. If none does, `repairs` merges the last again."""
    lake = pipeline.lake
    waiting = unmerged_dumps(lake, wiki)
    if waiting or repairs:
        repair = partial(draft_repair, lake, pipeline.duckdb, wiki)
        pipeline.publish("content_history", repair, pipeline.duckdb)
    if any(dump.may_have_holes for dump in waiting) and content_checkpoint(lake, wiki):
        # Stored rows outlast an export's holes and fill them, so what is hidden must go first.
        redact_wiki(lake, pipeline.duckdb, wiki, only="content_history")
    # What the wiki's API has said since is newer than any dump, and `build` repairs that.
    is_crawled = (stored := content_checkpoint(lake, wiki)) and stored.crawl
    last = last_merged_dump(lake, wiki) if repairs and not (waiting or is_crawled) else None
    if last:
        pipeline.publish("content_history", partial(draft_merge, lake, pipeline.engine, wiki, last))
    unmerged = waiting
    while unmerged:
        _merge_waiting(pipeline, wiki, unmerged[0])
        unmerged = unmerged_dumps(lake, wiki)  # Correcting a date can make another wait.
    drop_staged_text(lake, wiki)
    return len(waiting)


def _merge_waiting(pipeline: Pipeline, wiki: str, dump: StagedDump) -> None:
    """One whose text is no longer staged waits again after a drop, or a corrected date."""
    lake = pipeline.lake
    if not dump.holds_text:
        redact_wiki(lake, pipeline.duckdb, wiki)  # More may be hidden than when it was staged.
    pipeline.publish("content_history", partial(draft_merge, lake, pipeline.engine, wiki, dump))
    if dump.has_text and not dump.holds_text:
        notices.info(
            f"The pages of {wiki} are now as {dump} has them. If any lacks its text, load that "
            "file again."
        )


def drop_staged_text(lake: Lakehouse, wiki: str) -> None:
    """Text is stored once. Nothing but a merge reads it here, so its files go with no delay."""
    waiting = unmerged_dumps(lake, wiki)
    for partition, dumps in staged_by_partition(lake, wiki).items():
        if merged := {dump.prefix for dump in dumps if dump.holds_text and dump not in waiting}:
            prepare = partial(draft_without_text, lake, partition, merged)
            outcome = write_audit_publish(prepare, lambda _: ())
            for path in outcome.draft.removed if outcome else ():
                lake.storage.delete(path)


def inputs_report(lake: Lakehouse, partition: Partition, tsv: Sequence[DumpFile]) -> dict[str, Any]:
    files = [*tsv, *(file for dump in staged_dumps(lake, partition) for file in dump.files)]
    return {"files": len(files), "paths": [str(file.path) for file in files]}


def stage(
    pipeline: Pipeline, partition: Partition, parsed: ParsedDump, is_asked_for: bool
) -> StagedDump:
    lake, dump = pipeline.lake, parsed.dump.model_copy(update={"accepted": utc_now()})
    same = (d for d in staged_dumps(lake, partition) if d.fingerprint == dump.fingerprint)
    withdraw(lake, partition.wiki, [old.as_of for old in same if old.as_of > dump.made.last])
    draft = draft_with(lake, pipeline.engine, partition, replace(parsed, dump=dump))
    redact_dump(lake, pipeline.duckdb, declarations()["xml_revisions"], draft)
    pipeline.publish("xml_revisions", lambda: draft)
    if dump.is_current_only and not is_asked_for:
        notices.info(
            f"{dump} has only each page's current revision. It feeds the content tables, "
            "but not history or edit_hourly, where it would give wrong counts."
        )
    elif not dump.is_current_only and not history_dumps(lake, partition) and not is_asked_for:
        notices.info(f"{partition.wiki} has Wikimedia's own history, which XML never displaces.")
    return dump
