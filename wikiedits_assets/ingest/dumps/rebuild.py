"""Builds a partition again from the inputs that the lake records for it, as a backfill does."""

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.ingest.dumps.snapshots import history_from_xml
from wikiedits_assets.ingest.dumps.staging import stage_tsv
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.manifest import InputManifest
from wikiedits_assets.inputs.site.history import SiteHistory
from wikiedits_assets.inputs.site.snapshots import download
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.history.checkpoint import build_options, history_checkpoints
from wikiedits_assets.tables.history.xml.draft import due_snapshots


def fetch_inputs(lake: Lakehouse, site: DumpSite, partition: Partition) -> InputManifest | None:
    """The snapshot's TSV files, downloaded if they must be. None where it has only XML."""
    stored = history_checkpoints(lake, partition.wiki).get(partition)
    if stored and stored.files:
        is_gone = stored.build is not None and any(file.problem() for file in stored.files)
        if not is_gone or partition.snapshot not in SiteHistory(site, partition.wiki).listings:
            return InputManifest(
                tsv=stored.files, scope=stored.scope, build=stored.build, is_rebuild=True
            )
    options = stored.build if stored else build_options(lake, partition.wiki)
    if options and (stored or partition.snapshot in SiteHistory(site, partition.wiki).listings):
        manifest = download(lake, site, partition, options, content="none")
        return manifest.model_copy(update={"is_rebuild": True})
    if stored or sources_of(lake, partition.wiki).dumps(partition.snapshot):
        return None
    raise UserError(f"{partition} is neither in the lake nor on the dump site.")


def rebuild_history(pipeline: Pipeline, site: DumpSite, partition: Partition) -> None:
    if manifest := fetch_inputs(pipeline.lake, site, partition):
        for problem in filter(None, (file.problem() for file in manifest.tsv)):
            notices.warning(f"{problem}, so its rows stay as they are. Load it to replace them.")
        with pipeline.lake.lock(f"xml-{partition.wiki}"):
            stage_tsv(pipeline, partition, manifest)
    elif partition in due_snapshots(pipeline.lake, partition.wiki):
        with pipeline.lake.lock(f"xml-{partition.wiki}"):
            history_from_xml(pipeline, partition)
