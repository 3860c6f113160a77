"""Downloads the files that a snapshot is built from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.inputs.classifier import Labels
from wikiedits_assets.inputs.discovery import tsv_file, xml_file
from wikiedits_assets.inputs.manifest import BuildOptions, Content, InputManifest, XmlDump
from wikiedits_assets.inputs.site.content import is_read, newest_xml_dump, why_no_xml
from wikiedits_assets.inputs.site.downloads import RemoteFile, download_all, site_paths
from wikiedits_assets.inputs.site.history import SiteHistory
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.packing.unpack import DamagedFileError
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices


def download(
    lake: Lakehouse,
    site: DumpSite,
    partition: Partition,
    options: BuildOptions,
    content: Content,
    rereads: bool = False,
) -> InputManifest:
    """Fetches the snapshot's history and, as `content` asks, the wiki's newest XML if unread."""
    tsv = SiteHistory(site, partition.wiki, options.from_month).files(partition.snapshot)
    if (options.from_month or "") > partition.snapshot or not tsv:
        raise UserError(f"{partition} ends before --from {options.from_month}.")
    if (xml := unread_xml(lake, site, partition.wiki, content, rereads)) is None:
        notices.warning(why_no_xml(partition.wiki, content))
        xml = []
    download_all(site, str(partition), tsv + xml)
    with discarding_damaged_downloads(lake.home):
        files = tuple(xml_file(file.local_path(lake.home)) for file in xml)
        labels = Labels(tuple(str(file.path) for file in files), is_listed=True)
        return InputManifest(
            tsv=tuple(tsv_file(file.local_path(lake.home)) for file in tsv),
            xml=(XmlDump(files=files, labels=labels),) if files else (),
            build=options,
        )


def unread_xml(
    lake: Lakehouse, site: DumpSite, wiki: str, content: Content, rereads: bool = False
) -> list[RemoteFile] | None:
    """Returns the newest XML's files: none if the lake has read them, and None if there is no XML.

    With `rereads`, what an older version has read counts as unread.
    """
    if content == "none":
        return []
    dumps = [d for d in sources_of(lake, wiki).kept("xml") if not (rereads and d.is_outdated)]
    read = site_paths(file for dump in dumps for file in dump.files)
    offered = newest_xml_dump(site, wiki, content, read)
    return [] if offered and is_read(offered, read) else offered


@contextmanager
def discarding_damaged_downloads(home: Path) -> Iterator[None]:
    """History has no checksums, so damage shows only on reading. The next build fetches anew."""
    try:
        yield
    except DamagedFileError as error:
        if error.path.is_relative_to(home / "downloads"):
            error.path.unlink(missing_ok=True)
        raise
