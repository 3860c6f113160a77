"""Deletes the downloads that are not needed, or must not be kept."""

import glob
from datetime import datetime
from pathlib import Path

from wikiedits_assets.inputs.manifest import TsvFile
from wikiedits_assets.inputs.site.downloads import site_paths
from wikiedits_assets.inputs.sources.table import sources_by_wiki
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.mediawiki.dump_names import tsv_name, xml_name
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.redaction.redact import was_redacted
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.history.tsv.staged import paths_from
from wikiedits_assets.times import in_utc


def clear_downloads(context: MaintenanceContext) -> StepReport:
    """Those that the lake has read go at once, and the others at the expiry."""
    lake, sizes = context.lake, dict[str, int]()
    history = lake.open(HISTORY)
    root, read, kept = lake.home / "downloads", _read(lake), _kept(history)
    for version in root.rglob("*.version") if context.is_idle else ():  # A user's files have none.
        whole = version.with_suffix("")
        on_site = whole.relative_to(root).as_posix()
        files = [path for path in (whole, version.with_suffix(".part"), version) if path.exists()]
        limit = context.idle_since if on_site in read else context.expiry
        if on_site not in kept and all(_changed(path) < limit for path in files):
            sizes |= {str(path): path.stat().st_size for path in files}
    return context.delete("downloaded files", sizes)


def _read(lake: Lakehouse) -> set[str]:
    listed = sources_by_wiki(lake).values()
    return site_paths(file for sources in listed for source in sources.all for file in source.files)


def _kept(history: StoredTable) -> set[str]:
    """Each wiki's newest history, for rebuilds, unless it may show what has been hidden since."""
    records = HistoryCheckpoint.stored_in(history)
    newest = {
        partition.wiki: partition for partition, checkpoint in records.items() if checkpoint.build
    }

    def is_as_read(partition: Partition, file: TsvFile) -> bool:
        stored = history.planned(partition)
        untouched = (path for path in paths_from(file, stored) if not was_redacted(path))
        return sum(stored[path].record_count for path in untouched) == file.rows

    return site_paths(
        file for key in newest.values() for file in records[key].files if is_as_read(key, file)
    )


def _changed(path: Path) -> datetime:
    return in_utc(datetime.fromtimestamp(path.stat().st_mtime).astimezone())


def downloads_of(lake: Lakehouse, wiki: str, read: set[str] | None) -> dict[str, int]:
    """The sizes of a wiki's downloads, finished or not: all, or those with these site paths."""
    root, sizes = lake.home / "downloads", dict[str, int]()
    for version in root.rglob("*.version"):
        on_site = version.with_suffix("").relative_to(root)
        if on_site.as_posix() in read if read is not None else _wiki_of(on_site) == wiki:
            files = version.parent.glob(f"{glob.escape(on_site.name)}*")
            sizes |= {str(path): path.stat().st_size for path in files}
    return sizes


def _wiki_of(on_site: Path) -> str | None:
    return tsv_name(on_site.name).wiki or xml_name(on_site.name).wiki
