"""Downloads a snapshot's files, and reads each while the next ones arrive."""

from collections.abc import Callable

from resources.dump_site import DumpSite
from wikiedits_assets.ingest.dumps.parsing import ParsedDump, XmlReader, parse_dump
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.classifier import Labels
from wikiedits_assets.inputs.discovery import tsv_file, xml_file
from wikiedits_assets.inputs.manifest import BuildOptions, DumpFile, InputManifest, TsvFile, XmlDump
from wikiedits_assets.inputs.site.content import why_no_xml
from wikiedits_assets.inputs.site.downloads import downloading
from wikiedits_assets.inputs.site.snapshots import (
    discarding_damaged_downloads,
    history_files,
    unread_xml,
)
from wikiedits_assets.inputs.staged.read_files import ReadFiles
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.history.tsv.reading import HistoryReader
from wikiedits_assets.tables.history.tsv.staged import due_checkpoints


def read_from_site(
    pipeline: Pipeline,
    site: DumpSite,
    read_files: ReadFiles,
    partition: Partition,
    options: BuildOptions,
    rereads: bool,
    check: Callable[[DumpFile], None],
) -> tuple[InputManifest, list[ParsedDump]]:
    """Returns the snapshot's history and, as the options ask, the wiki's newest XML if unread.

    `check` may refuse each file before it is read.
    """
    lake, home = pipeline.lake, pipeline.lake.home
    history = history_files(site, partition, options)
    if (offered := unread_xml(lake, site, partition.wiki, options.content, rereads)) is None:
        notices.warning(why_no_xml(partition.wiki, options.content))
    labels = Labels(tuple(str(file.local_path(home)) for file in offered or ()), is_listed=True)
    tsv_reader = HistoryReader(read_files, partition, options.from_month)
    xml_reader = XmlReader(read_files, labels, partition.snapshot)
    keys = {
        file: xml_reader.key(file.local_path(home), file.listed.digest)
        for file in offered or ()
        if file.listed
    }
    stored = due_checkpoints(lake, partition.wiki).get(partition)
    held = {file.sha256 for file in stored.files} if stored else set()

    tsv = list[TsvFile]()
    # A newer dump may have the same file under another name.
    xml = {
        file: read.file.model_copy(update={"path": file.local_path(home)})
        for file, key in keys.items()
        if (read := read_files.find(key))
    }
    for dump_file in xml.values():
        check(dump_file)
    wanted = history + [file for file in keys if file not in xml]
    # A cluster reads them all at once, when all are here.
    reads_now = not pipeline.engine.is_distributed
    with downloading(site, str(partition), wanted) as arriving, discarding_damaged_downloads(home):
        for file in arriving:
            if file in keys:
                xml[file] = xml_file(file.local_path(home))
                check(xml[file])
                if reads_now:
                    xml_reader.read((keys[file], xml[file]))
                    file.discard(home)
            else:
                tsv.append(tsv_file(file.local_path(home)))
                check(tsv[-1])
                if reads_now and tsv[-1].sha256 not in held:
                    tsv_reader.read(tsv[-1])
        dump = XmlDump(files=tuple(xml[file] for file in keys), labels=labels)
        parsed = [parse_dump(pipeline.engine, xml_reader, dump, [*keys.values()])] if keys else []
    for file in keys:
        file.discard(home)
    return InputManifest(tsv=tuple(tsv), build=options), parsed
