"""Chooses the files on the dump site that a snapshot is built from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from resources.dump_site import DumpSite
from resources.errors import UserError
from wikiedits_assets.inputs.discovery import tsv_file
from wikiedits_assets.inputs.manifest import BuildOptions, Content, InputManifest
from wikiedits_assets.inputs.site.content import is_read, newest_xml_dump
from wikiedits_assets.inputs.site.downloads import RemoteFile, downloading, site_paths
from wikiedits_assets.inputs.site.history import SiteHistory
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.packing.unpack import DamagedFileError
from wikiedits_assets.mediawiki.snapshots import Partition


def history_files(site: DumpSite, partition: Partition, options: BuildOptions) -> list[RemoteFile]:
    files = SiteHistory(site, partition.wiki, options.from_month).files(partition.snapshot)
    if (options.from_month or "") > partition.snapshot or not files:
        raise UserError(f"{partition} ends before --from {options.from_month}.")
    return files


def download_history(site: DumpSite, partition: Partition, options: BuildOptions) -> InputManifest:
    home, files = site.settings.home, history_files(site, partition, options)
    with downloading(site, str(partition), files) as arriving, discarding_damaged_downloads(home):
        tsv = tuple(tsv_file(file.local_path(home)) for file in arriving)
    return InputManifest(tsv=tsv, build=options)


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
