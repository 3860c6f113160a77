"""Deletes the downloads that are not needed, or must not be kept."""

from datetime import datetime
from pathlib import Path

from resources.lakehouse import Lakehouse, StoredTable
from wikiedits_assets.core.months import in_utc
from wikiedits_assets.dumps.accepted import staged_files, staged_wikis
from wikiedits_assets.dumps.downloads import site_paths
from wikiedits_assets.history.from_tsv import was_blanked
from wikiedits_assets.history.record import HistoryRecord
from wikiedits_assets.history.table import HISTORY
from wikiedits_assets.maintenance.chores import Chores, Done


def clear_downloads(chores: Chores) -> Done:
    """Those that the lake has read go at once, and the others at the expiry."""
    lake, sizes = chores.lake, dict[str, int]()
    history = lake.open(HISTORY)
    root, read, kept = lake.home / "downloads", _read(lake, history), _kept(history)
    for version in root.rglob("*.version") if chores.is_idle else ():  # A user's files have none.
        whole = version.with_suffix("")
        on_site = whole.relative_to(root).as_posix()
        files = [path for path in (whole, version.with_suffix(".part"), version) if path.exists()]
        limit = chores.idle_since if on_site in read else chores.expiry
        if on_site not in kept and all(_changed(path) < limit for path in files):
            sizes |= {str(path): path.stat().st_size for path in files}
    return chores.delete("downloaded files", sizes)


def _read(lake: Lakehouse, history: StoredTable) -> set[str]:
    xml = (file for wiki in staged_wikis(lake) for file in staged_files(lake, wiki))
    tsv = (file for record in HistoryRecord.stored_in(history).values() for file in record.files)
    return site_paths([*xml, *tsv])


def _kept(history: StoredTable) -> set[str]:
    """Each wiki's newest history, for rebuilds, unless it may show what has been hidden since."""
    records = HistoryRecord.stored_in(history)
    newest = {partition.wiki: partition for partition, record in records.items() if record.build}
    return site_paths(
        file
        for partition in newest.values()
        for file in records[partition].files
        if not file.rows_skipped and not was_blanked(file, history.paths(partition))
    )


def _changed(path: Path) -> datetime:
    return in_utc(datetime.fromtimestamp(path.stat().st_mtime).astimezone())
