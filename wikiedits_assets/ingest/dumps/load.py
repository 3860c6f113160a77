"""`load`: stages a user's own files."""

from collections.abc import Sequence
from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.ingest.dumps.admission import needs_mending
from wikiedits_assets.ingest.dumps.logs import judge_log, parse_log, stage_log
from wikiedits_assets.ingest.dumps.parsing import ParsedDump, XmlReader, parse_dump
from wikiedits_assets.ingest.dumps.redirect_words import known_redirect_words
from wikiedits_assets.ingest.dumps.snapshots import stage_snapshot, taking_in
from wikiedits_assets.ingest.dumps.staging import store_namespaces
from wikiedits_assets.ingest.live.follow_list import follow_none_by_default, has_no_wiki_yet
from wikiedits_assets.ingest.optional_tables import choose_changes, choose_links
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.apis import is_namesake
from wikiedits_assets.inputs.discovery import LoadOptions, WikiInputs, discover_inputs
from wikiedits_assets.inputs.manifest import DumpFile, InputManifest, XmlDump
from wikiedits_assets.inputs.sources.source import Source
from wikiedits_assets.inputs.sources.table import mend_sources, sources_of
from wikiedits_assets.inputs.staged.read_files import ReadFiles, resumable
from wikiedits_assets.inputs.staged.revisions import staged_of, staged_rows
from wikiedits_assets.inputs.wiki_options import wiki_options
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.wikis import wikimedia_domain
from wikiedits_assets.mediawiki.xml.chunks import read_header
from wikiedits_assets.notices import notices
from wikiedits_assets.progress import progress
from wikiedits_assets.tables.history.xml.draft import has_tsv


def load(pipeline: Pipeline, paths: Sequence[Path], options: LoadOptions) -> list[Partition]:
    loaded: list[Partition] = []
    is_first = has_no_wiki_yet(pipeline.lake)
    found = discover_inputs(paths, options)
    sizes = {f.path: f.path.stat().st_size for inputs in found.values() for f in inputs.files}
    with progress("Loading", sizes):
        for wiki, inputs in found.items():
            try:
                with resumable(pipeline.lake, wiki) as read_files:
                    _load_wiki(pipeline, read_files, inputs, options, loaded)
            except UserError as error:
                if not loaded:
                    raise
                raise UserError(
                    f"{error} Loaded before it: {', '.join(map(str, loaded))}."
                ) from None
            if is_first and (not wikimedia_domain(wiki) or is_namesake(pipeline.lake, wiki)):
                follow_none_by_default(pipeline.lake)
            is_first = False
    return loaded


def refuse_another_site(lake: Lakehouse, wiki: str, files: list[DumpFile], way_out: str) -> None:
    sources = sources_of(lake, wiki)
    stored = [source.origin for source in sources.kept("tsv", "log")[-1:] + sources.dumps()[-1:]]
    for file in files:
        if stored and all(map(file.origin.contradicts, stored)):
            raise UserError(
                f"{file.path} is from {file.origin}, but the lake's {wiki} is from {stored[-1]}. "
                + way_out
            )


def _load_wiki(
    pipeline: Pipeline,
    read_files: ReadFiles,
    inputs: WikiInputs,
    options: LoadOptions,
    loaded: list[Partition],
) -> None:
    """Adds to `loaded` each snapshot that got in."""
    lake, replaces, done = pipeline.lake, options.replaces, list[Partition]()
    wiki = read_files.wiki
    mend_sources(lake, wiki, {file.sha256 for file in inputs.files})
    if not (options.wiki or replaces):
        way_out = f"Give it a name of its own with --wiki, or insist with --wiki {wiki}."
        refuse_another_site(lake, wiki, inputs.files, way_out)
    xml = _parse_by_snapshot(pipeline, read_files, inputs)
    if (needs_no_log := bool(inputs.tsv) or has_tsv(lake, wiki)) and inputs.logs:
        notices.info(f"{wiki} has Wikimedia's own history, which has the events of its log.")
    pages = [path for dumps in xml.values() for parsed in dumps for path in parsed.paths]
    logs = [parse_log(pipeline, wiki, dump, pages) for dump in inputs.logs if not needs_no_log]
    with taking_in(pipeline, wiki, is_build=False):
        try:
            # If a log is refused, so are the pages that it came with.
            for log in logs if xml else ():
                judge_log(pipeline, wiki, log, replaces)
            for snapshot in sorted({*inputs.tsv, *xml}):
                manifest = InputManifest(
                    tsv=tuple(inputs.tsv.get(snapshot, ())), scope=options.scope
                )
                partition, items = Partition(wiki, snapshot), [log.items for log in logs]
                stage_snapshot(
                    pipeline,
                    read_files,
                    partition,
                    manifest,
                    xml.get(snapshot, ()),
                    replaces,
                    items,
                )
                done.append(partition)
            for log in logs:
                partition = Partition(wiki, stage_log(pipeline, wiki, log, replaces).snapshot)
                if partition not in done:
                    done.append(partition)
        except UserError:
            loaded += done
            raise
    choose_changes(lake, wiki, options.changes)
    choose_links(lake, wiki, options.links)
    loaded += done


def _parse_by_snapshot(
    pipeline: Pipeline, read_files: ReadFiles, inputs: WikiInputs
) -> dict[str, list[ParsedDump]]:
    wiki, by_snapshot = read_files.wiki, dict[str, list[ParsedDump]]()
    for dump in inputs.xml:
        if source := _loaded_unchanged(pipeline, wiki, dump):
            notices.info(f"{dump} is already loaded, as source {source.number}.")
            by_snapshot.setdefault(source.snapshot, [])
            # An earlier version may have kept less of its header.
            store_namespaces(pipeline, wiki, source, read_header(dump.files[0].path).listing)
        else:
            words = known_redirect_words(pipeline, wiki)
            reader = XmlReader(read_files, dump.labels, dump.labels.snapshot, words)
            parsed = parse_dump(pipeline.engine, reader, dump)
            by_snapshot.setdefault(parsed.source.snapshot, []).append(parsed)
    return by_snapshot


def _loaded_unchanged(pipeline: Pipeline, wiki: str, new: XmlDump) -> Source | None:
    """Returns the dump's row in the list of sources, if reading it again could change nothing."""
    lake, sql, labels = pipeline.lake, pipeline.duckdb, new.labels
    sources, dropped = sources_of(lake, wiki), wiki_options(lake, wiki).dropped
    for old in sources.dumps():
        is_same = (
            (old.fingerprint, old.stated) == (new.fingerprint, labels.made)
            and labels.stated_scope in (None, old.scope)
            and labels.snapshot in (None, old.snapshot)
            and [file.path.name for file in old.files] == [file.path.name for file in new.files]
        )
        is_in_place = old == sources.dumps()[-1] or not (
            old.is_undated or sources.is_overtaken(old)
        )
        is_held = old.prefix in staged_of(lake, wiki) and old.snapshot not in dropped
        if is_same and is_in_place and is_held and not old.is_outdated:
            rows = staged_rows(lake, sql, wiki, sources, [old] * old.has_text).rows
            return None if needs_mending(lake, sql, wiki, rows) else old
    return None
