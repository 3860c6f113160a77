"""Stages the dumps that belong to one snapshot of a wiki."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from wikiedits_assets.ingest.dumps.admission import admit
from wikiedits_assets.ingest.dumps.parsing import ParsedDump
from wikiedits_assets.ingest.dumps.staging import stage_tsv, stage_xml
from wikiedits_assets.ingest.dumps.taking_back import take_back
from wikiedits_assets.ingest.lineage import noting_refusal
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.manifest import InputManifest
from wikiedits_assets.inputs.staged.read_files import ReadFiles
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.deleted_revisions.store import note_deletions
from wikiedits_assets.tables.history.xml.draft import has_tsv


@contextmanager
def taking_in(pipeline: Pipeline, wiki: str, is_build: bool) -> Iterator[None]:
    """Holds a wiki while its sources are staged. Those that got in stay, if a later one fails."""
    lake = pipeline.lake
    pipeline.claim(wiki)
    with lake.lock(f"xml-{wiki}"), noting_refusal(lake, wiki, is_build):
        take_back(pipeline, wiki)
        try:
            yield
        finally:
            note_deletions(lake, pipeline.duckdb, wiki)


def stage_snapshot(
    pipeline: Pipeline,
    read_files: ReadFiles,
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
        stage_tsv(pipeline, read_files, partition, manifest, replaces)
    for parsed in xml:
        dump = stage_xml(pipeline, wiki, parsed, replaces, logs)
        if dump.is_current_only and not manifest.build:
            notices.info(
                f"{dump} has only each page's current revision. It feeds the content tables, "
                "but not history or edit_hourly, where it would give wrong counts."
            )
        elif not manifest.build and has_tsv(lake, wiki):
            notices.info(f"{wiki} has Wikimedia's own history, which XML never displaces.")
