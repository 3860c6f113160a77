"""Takes a dump into the lake as a source: less what is hidden, and with a row in the list."""

from collections.abc import Sequence
from functools import partial

from wikiedits_assets.ingest.dumps.admission import admit
from wikiedits_assets.ingest.dumps.parsing import ParsedDump
from wikiedits_assets.ingest.lineage import history_revisions, overlap_with_lake
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.manifest import DumpFile, InputManifest
from wikiedits_assets.inputs.site.snapshots import discarding_damaged_downloads
from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.sources.table import change_sources, sources_of
from wikiedits_assets.inputs.staged.read_files import ReadFiles
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS, draft_with
from wikiedits_assets.inputs.wiki_options import changing_options
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.maintenance.staged import unstage_outdated
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml.chunks import Listing
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.redaction.history_losses import note_history
from wikiedits_assets.redaction.ledger import Arrival, gather_hidden
from wikiedits_assets.redaction.stores import redact_draft
from wikiedits_assets.tables.deleted_revisions.store import keep_gone
from wikiedits_assets.tables.history.tsv.draft import stage_files, tsv_source
from wikiedits_assets.tables.history.tsv.staged import due_checkpoints
from wikiedits_assets.tables.history.xml.draft import has_tsv
from wikiedits_assets.tables.namespaces.drafts import draft_from_dump


def add_source(lake: Lakehouse, wiki: str, placed: Source, outdated: Sequence[Source] = ()) -> None:
    change_sources(lake, wiki, lambda sources: sources.including(placed).without(outdated))
    with changing_options(lake, wiki) as options:
        options.refusal = None
        options.dropped = [month for month in options.dropped if month != placed.snapshot]


def stage_xml(
    pipeline: Pipeline, wiki: str, parsed: ParsedDump, replaces: bool, logs: Sequence[Relation] = ()
) -> Source:
    lake, sql = pipeline.lake, pipeline.duckdb
    admitted, before = admit(lake, sql, wiki, parsed, replaces, logs), sources_of(lake, wiki)
    dump, partition = admitted.source, Partition(wiki, parsed.source.snapshot)
    arrival = Arrival(dump.made, dump.number, {"staged": sql.read_parquet(REVISIONS, parsed.paths)})
    files = Draft(lake.open(XML_REVISIONS), partition, added=list(parsed.paths))
    if admitted.gone and not has_tsv(lake, wiki):
        keep_gone(lake, sql, wiki, admitted.gone, admitted.seen)
    hidden = gather_hidden(lake, sql, wiki, arrival)
    redacted = redact_draft(sql, "xml_revisions", files, hidden, files.added)
    pipeline.publish("xml_revisions", partial(draft_with, lake, partition, dump, files.added))
    add_source(lake, wiki, dump)
    store_namespaces(pipeline, wiki, dump, parsed.listing)

    # The dump before the last stays, so that the last can be taken back.
    own = [other for other in before.dumps(dump.snapshot) if other.number != dump.number]
    unstage_outdated(lake, sql, wiki, own[:-1], by=own[-1:])
    for warning in admitted.warnings:
        notices.warning(warning)
    _say_its_place(wiki, dump, before, redacted)
    return dump


def stage_tsv(
    pipeline: Pipeline,
    read_files: ReadFiles,
    partition: Partition,
    manifest: InputManifest,
    replaces: bool = False,
) -> None:
    """Reads TSV files into staged_history, unless history already has just their rows."""
    lake, sql, wiki = pipeline.lake, pipeline.duckdb, partition.wiki
    sources, placed = sources_of(lake, wiki), list[Source]()
    own = [tsv for tsv in sources.kept("tsv") if tsv.snapshot == partition.snapshot]

    def prepare() -> Draft | None:
        draft, held, paths = stage_files(lake, pipeline.engine, read_files, partition, manifest)
        if _checksums(manifest.tsv) <= _checksums([file for tsv in own for file in tsv.files]):
            source = own[-1]
        else:
            source = tsv_source(partition.snapshot, manifest.tsv, held)
            overlap = overlap_with_lake(lake, sql, wiki, history_revisions(sql, draft.added))
            if not replaces:
                overlap.refuse(source, wiki)
            source = sources.placed(source, replaces=overlap.is_foreign)
        read = [f.reader_version for f in held.files if f.sha256 in _checksums(source.files)]
        placed.append(source.model_copy(update={"reader_version": min(read)} if read else {}))
        held.lineage = source.lineage
        note_history(lake, sql, partition, source, held, paths, draft.added)
        draft.checkpoint = held.model_dump_json(exclude_defaults=True)
        is_news = draft.changes_rows or held != due_checkpoints(lake, wiki).get(partition)
        return draft if is_news else None

    with discarding_damaged_downloads(lake.home):
        pipeline.publish("staged_history", prepare, sql)
    held = _checksums(due_checkpoints(lake, wiki)[partition].files)
    replaced = [tsv for tsv in own if held.isdisjoint(_checksums(tsv.files))]
    add_source(lake, wiki, placed[-1], outdated=replaced)


def store_namespaces(pipeline: Pipeline, wiki: str, dump: Source, listed: Listing | None) -> None:
    is_newest = all(other.date <= dump.date for other in sources_of(pipeline.lake, wiki).dumps())
    prepare = partial(draft_from_dump, pipeline.lake, pipeline.duckdb, wiki, listed, is_newest)
    pipeline.publish("namespaces", prepare, pipeline.duckdb)


def _checksums(files: Sequence[DumpFile]) -> set[str]:
    return {file.sha256 for file in files}


def _say_its_place(wiki: str, dump: Source, before: Sources, redacted: int) -> None:
    last, old = before.including(dump).dumps()[-1], before.earlier_load(dump)
    if dump.lineage != before.lineage:
        notices.info(f"{dump} takes the place of the stored {wiki}. Earlier snapshots stay.")
    elif old and old.date > dump.date:
        notices.info(
            f"Corrected the date of {dump}. If a page lacks its text, load its dump again."
        )
    elif last != dump:
        notices.info(
            f"{dump} is older than the content of {wiki}, which is as of {last.date:%F %R} "
            "UTC. It adds only what the later dumps do not cover."
        )
    elif redacted:
        notices.info(
            f"{dump} shows {counted(redacted, 'revision')} that {wiki} has hidden, and may have "
            "been made before that. They stay hidden, unless --as-of gives a later date."
        )
