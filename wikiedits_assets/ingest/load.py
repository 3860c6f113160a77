"""`load`: builds what a user's own files can feed."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.ingest.changes import choose_changes
from wikiedits_assets.ingest.dumps import ingest
from wikiedits_assets.ingest.log_dumps import parse_logs
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.ingest.redirect_words import known_redirect_words
from wikiedits_assets.inputs.discovery import (
    LoadOptions,
    WikiInputs,
    discover_inputs,
    snapshot_by_events,
)
from wikiedits_assets.inputs.manifest import DumpFile, InputManifest, StagedDump, XmlDump
from wikiedits_assets.inputs.xml_revisions import (
    XML_REVISIONS,
    staged_by_partition,
    staged_dumps_of_wiki,
    staged_paths,
)
from wikiedits_assets.inputs.xml_staging import ParsedDump, parse_dump
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint, files_digest
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.tables.namespaces.table import NAMESPACES


def load(pipeline: Pipeline, paths: Sequence[Path], options: LoadOptions) -> list[Partition]:
    loaded: list[Partition] = []
    for wiki, inputs in discover_inputs(paths, options).items():
        try:
            if not options.wiki:
                way_out = f"Give it a name of its own with --wiki, or insist with --wiki {wiki}."
                refuse_another_site(pipeline.lake, wiki, inputs.files, way_out)
            xml = _parse_by_snapshot(pipeline, wiki, inputs)
            logs = parse_logs(pipeline, wiki, inputs, [*chain(*xml.values())])
            for snapshot in sorted({*inputs.tsv, *xml, *logs.snapshots}):
                manifest = InputManifest(
                    tsv=tuple(inputs.tsv.get(snapshot, ())), scope=options.scope
                )
                partition = Partition(wiki, snapshot)
                ingest(pipeline, partition, manifest, xml[snapshot], once_staged=logs.store)
                loaded.append(partition)
            choose_changes(pipeline, wiki, options.changes)
        except UserError as error:
            if not loaded:
                raise
            raise UserError(f"{error} Loaded before it: {', '.join(map(str, loaded))}.") from None
    return loaded


def refuse_another_site(lake: Lakehouse, wiki: str, files: list[DumpFile], way_out: str) -> None:
    history, dumps = (
        list(history_checkpoints(lake, wiki).values()),
        staged_dumps_of_wiki(lake, wiki),
    )
    stored = [held.origin for held in history[-1:]] + [dump.files[0].origin for dump in dumps[-1:]]
    for file in files:
        if stored and all(map(file.origin.contradicts, stored)):
            raise UserError(
                f"{file.path} is from {file.origin}, but the lake's {wiki} is from {stored[-1]}. "
                + way_out
            )


def _parse_by_snapshot(
    pipeline: Pipeline, wiki: str, inputs: WikiInputs
) -> dict[str, list[ParsedDump]]:
    by_snapshot: dict[str, list[ParsedDump]] = defaultdict(list)
    for dump in inputs.xml:
        if partition := _loaded_unchanged(pipeline, wiki, dump):
            notices.info(f"{dump} is already loaded.")
            by_snapshot.setdefault(partition.snapshot, [])
            continue
        parsed = parse_dump(
            pipeline.lake, pipeline.engine, dump, known_redirect_words(pipeline, wiki)
        )
        path, last_edit = dump.files[0].path, parsed.dump.last_edit
        by_snapshot[dump.labels.snapshot or snapshot_by_events(path, last_edit)].append(parsed)
    return by_snapshot


def _loaded_unchanged(pipeline: Pipeline, wiki: str, new: XmlDump) -> Partition | None:
    """Where a dump already stands, if reading it again could change nothing."""
    lake, sql = pipeline.lake, pipeline.duckdb
    checkpoint, content, labels = (
        content_checkpoint(lake, wiki),
        lake.open(CONTENT_HISTORY),
        new.labels,
    )
    if not checkpoint or checkpoint.files != files_digest(content.paths((wiki,))):
        return None
    if any(lake.open(t).damaged((wiki,)) for t in (CONTENT_HISTORY, XML_REVISIONS, NAMESPACES)):
        return None

    def is_same(dump: StagedDump) -> bool:
        return (
            (dump.fingerprint, dump.made) == (new.fingerprint, labels.made)
            and labels.stated_scope in (None, dump.scope)
            and [file.path.name for file in dump.files] == [file.path.name for file in new.files]
            and (dump.made != Span() or dump.accepted == checkpoint.merged_at)
        )

    for partition, dumps in staged_by_partition(lake, wiki).items():
        if labels.snapshot in (None, partition.snapshot) and any(map(is_same, dumps)):
            lacking_text = sql.value(
                """SELECT count(*) FROM $stored SEMI JOIN $staged USING (revision_id)
                WHERE revision_content_is_visible AND row_content_update_dt IS NULL""",
                stored=sql.read_parquet(CONTENT_HISTORY.schema, content.paths((wiki,))),
                staged=sql.read_parquet(
                    REVISIONS,
                    staged_paths(lake, wiki, [d for d in dumps if is_same(d) and d.has_text]),
                ),
            )
            return None if lacking_text else partition
    return None
