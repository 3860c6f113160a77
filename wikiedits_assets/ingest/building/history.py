"""Builds a partition of history: from staged TSV files, or else from staged XML and the log."""

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.ingest.dumps.staging import stage_tsv
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.manifest import InputManifest
from wikiedits_assets.inputs.site.history import SiteHistory
from wikiedits_assets.inputs.site.snapshots import download_history
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.inputs.staged.read_files import resumable
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.storage import refuse_damaged
from wikiedits_assets.maintenance.drop import clear
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.redaction.ledger import gather_hidden
from wikiedits_assets.redaction.stores import redact_draft
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv.staged import (
    STAGED_HISTORY,
    build_options,
    draft_from_staged,
    due_checkpoints,
)
from wikiedits_assets.tables.history.xml.draft import Due, draft_from_xml, due_snapshots
from wikiedits_assets.tables.versions import Version, code_version


def build_history(
    pipeline: Pipeline, site: DumpSite, partition: Partition, if_stale: bool = False
) -> None:
    """Publishes what is staged. With nothing staged, it reads the recorded inputs again."""
    lake = pipeline.lake
    staged = lake.open(STAGED_HISTORY)
    if staged.damaged(partition) or not (if_stale or staged.checkpoint(partition)):
        _read_again(pipeline, site, partition)
    with lake.lock(f"xml-{partition.wiki}"):
        if lake.open(STAGED_HISTORY).checkpoint(partition):
            _adopt_staged(pipeline, partition)
        elif due := due_snapshots(lake, partition.wiki).get(partition):
            _from_xml(pipeline, partition, due, if_stale)


def fetch_inputs(lake: Lakehouse, site: DumpSite, partition: Partition) -> InputManifest | None:
    """Returns the snapshot's TSV files, downloaded if they must be. None where it has only XML."""
    stored = due_checkpoints(lake, partition.wiki).get(partition)
    if stored and stored.files:
        is_gone = stored.build is not None and any(file.problem() for file in stored.files)
        if not is_gone or partition.snapshot not in SiteHistory(site, partition.wiki).listings:
            return InputManifest(
                tsv=stored.files, scope=stored.scope, build=stored.build, is_rebuild=True
            )
    options = stored.build if stored else build_options(lake, partition.wiki)
    if options and (stored or partition.snapshot in SiteHistory(site, partition.wiki).listings):
        manifest = download_history(site, partition, options)
        return manifest.model_copy(update={"is_rebuild": True})
    if stored or partition in due_snapshots(lake, partition.wiki):
        return None
    raise UserError(f"{partition} is neither in the lake nor on the dump site.")


def _read_again(pipeline: Pipeline, site: DumpSite, partition: Partition) -> None:
    lake = pipeline.lake
    with resumable(lake, partition.wiki) as read_files, lake.lock(f"xml-{partition.wiki}"):
        if manifest := fetch_inputs(lake, site, partition):
            for problem in filter(None, (file.problem() for file in manifest.tsv)):
                notices.warning(
                    f"{problem}, so its rows stay as they are. Load it to replace them."
                )
            stage_tsv(pipeline, read_files, partition, manifest)


def _adopt_staged(pipeline: Pipeline, partition: Partition) -> None:
    lake = pipeline.lake
    pipeline.publish("history", lambda: _redacted(pipeline, draft_from_staged(lake, partition)))
    paths = lake.open(STAGED_HISTORY).paths(partition)
    clear(lake, [STAGED_HISTORY], partition)
    for path in paths:  # At once, since nothing else reads them, and they may show what is hidden.
        lake.storage.delete(path.location)


def _from_xml(pipeline: Pipeline, partition: Partition, due: Due, if_stale: bool) -> None:
    lake, version = pipeline.lake, Version(code_version("history"), due.version)
    history = lake.open(HISTORY)
    if if_stale and Version.of(history, partition) == version and not history.damaged(partition):
        return
    damaged = lake.open(XML_REVISIONS).damaged(partition)
    dumps = sources_of(lake, partition.wiki).dumps()
    refuse_damaged([path for dump in dumps for path in dump.own(damaged)])

    def prepare() -> Draft | None:
        draft = draft_from_xml(lake, pipeline.engine, partition, due)
        draft.source_version = str(version)
        return _redacted(pipeline, draft)

    pipeline.publish("history", prepare)


def _redacted(pipeline: Pipeline, draft: Draft | None) -> Draft | None:
    if draft:
        hidden = gather_hidden(pipeline.lake, pipeline.duckdb, draft.partition[0])
        redact_draft(pipeline.duckdb, "history", draft, hidden)
    return draft
