"""Takes what dropped sources alone gave out of the tables. content_history's merge does its own."""

from wikiedits_assets.ingest.dumps.staging import stage_tsv
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.manifest import InputManifest
from wikiedits_assets.inputs.sources.items import recorded_items
from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.sources.table import change_sources, sources_of
from wikiedits_assets.inputs.staged.log import LOG, LogCheckpoint, log_checkpoint
from wikiedits_assets.inputs.staged.read_files import ReadFiles
from wikiedits_assets.inputs.staged.revisions import given_only_by, staged_of
from wikiedits_assets.inputs.staged.upserts import remove_rows
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.maintenance.drop import clear, clear_orphans, snapshot_tables
from wikiedits_assets.maintenance.staged import tidy_staged
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.content_history.checkpoint import ContentCheckpoint, content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.deleted_revisions.store import (
    forget_gone,
    gone_revisions,
    note_deletions,
)
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.history.tsv.staged import due_checkpoints
from wikiedits_assets.tables.history.xml.draft import due_of
from wikiedits_assets.tables.namespaces.table import NAMESPACES


def take_back(pipeline: Pipeline, wiki: str) -> None:
    """Removes what only dropped sources gave. Repeating it finishes a drop that was cut short."""
    lake, sql, sources = pipeline.lake, pipeline.duckdb, sources_of(pipeline.lake, wiki)
    if not (dropped := [source for source in sources.all if source.is_dropped]):
        return
    _from_history(pipeline, wiki, sources, dropped)
    write_audit_publish(lambda: _log_without(lake, sql, wiki, sources), lambda _: ())
    _unlist_displaced_logs(lake, wiki, sources)
    if (content := content_checkpoint(lake, wiki)) and content.has_dropped(sources):
        gone = gone_revisions(lake, sql, wiki)
        forget_gone(lake, sql, wiki, given_only_by(lake, sql, wiki, sources, content.merged, gone))
        if not sources.dumps():
            made = [d.table for d in declarations().values() if d.made_from == CONTENT_HISTORY]
            clear(lake, [CONTENT_HISTORY, *made], (wiki,))
    if not sources.kept() and wiki not in lake.settings.apis:
        clear(lake, [NAMESPACES], (wiki,))
    if not (sources.dumps() and (content or ContentCheckpoint()).is_behind(sources)):
        tidy_staged(lake, sql, wiki)  # Or else the merge does, which reads the dropped rows first.


def settle(pipeline: Pipeline, wiki: str) -> None:
    """Finishes what a load or drop has left undone, so that the plan finds all that is stale."""
    with pipeline.lake.lock(f"xml-{wiki}"):
        take_back(pipeline, wiki)
        clear_orphans(pipeline.lake, (wiki,))
        note_deletions(pipeline.lake, pipeline.duckdb, wiki)


def items_only_of(lake: Lakehouse, sql: Session, draft: Draft, sources: Sources) -> Relation:
    """Returns the ids of the log items that only dropped dumps gave."""
    (wiki,), checkpoint = draft.partition, LogCheckpoint.of(draft)
    dropped = [log for log in sources.all if log.is_dropped and log.prefix in checkpoint.dumps]
    return sql.materialize(
        """SELECT log_id FROM $stored
        SEMI JOIN $dropped ON log_id = id ANTI JOIN $kept ON log_id = id AND log_dt = dt
        WHERE coalesce(log_dt > $read_until::TIMESTAMP, true)""",
        stored=sql.read_parquet(LOG.schema, draft.paths),
        dropped=recorded_items(lake, sql, wiki, dropped),
        kept=recorded_items(lake, sql, wiki, sources.kept("log")),
        read_until=checkpoint.read_until,
    )


def _log_without(lake: Lakehouse, sql: Session, wiki: str, sources: Sources) -> Draft | None:
    checkpoint = LogCheckpoint.of(draft := Draft(lake.open(LOG), (wiki,)))
    if not (gone := {log.prefix for log in sources.all if log.is_dropped} & {*checkpoint.dumps}):
        return None
    remove_rows(sql, draft, items_only_of(lake, sql, draft, sources))
    checkpoint.dumps = [prefix for prefix in checkpoint.dumps if prefix not in gone]
    checkpoint.save_in(draft)
    if not checkpoint.is_whole:
        draft.clear()
    return draft


def _unlist_displaced_logs(lake: Lakehouse, wiki: str, sources: Sources) -> None:
    """A wiki that replaced ours, and has been dropped, took the place of our log's rows."""
    held = log_checkpoint(lake, wiki, sources.lineage).dumps
    logs = [log for log in sources.kept("log") if log.lineage == sources.lineage]
    if displaced := [log for log in logs if log.prefix not in held]:
        change_sources(lake, wiki, lambda listed: listed.without(displaced))
        notices.warning(f"{wiki} has lost its log. Load {', '.join(map(str, displaced))} again.")


def _from_history(pipeline: Pipeline, wiki: str, sources: Sources, dropped: list[Source]) -> None:
    """Removes dropped TSV files, and the snapshots that have nothing left to be made from."""
    lake = pipeline.lake
    staged = staged_of(lake, wiki)
    for partition, held in due_checkpoints(lake, wiki).items():
        gone, kept = (
            {file.sha256 for s in listed if s.snapshot == partition.snapshot for file in s.files}
            for listed in (dropped, sources.kept())
        )
        files = tuple(file for file in held.files if file.sha256 not in gone - kept)
        if files and files != held.files:
            scratch = ReadFiles(lake.storage, wiki, pipeline.engine.new_folder(lake))
            stage_tsv(pipeline, scratch, partition, InputManifest(tsv=files, is_all=True))
        elif gone and not files and (held.files or not due_of(sources, staged, partition.snapshot)):
            clear(lake, snapshot_tables(), partition)
