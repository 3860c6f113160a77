"""Deletes the downloads that are not needed, or must not be kept."""

from datetime import datetime
from pathlib import Path

from resources.lakehouse import Lakehouse
from resources.storage import name_of
from wikiedits_assets.core.months import in_utc
from wikiedits_assets.dumps.accepted import staged_dumps_of_wiki, staged_wikis
from wikiedits_assets.history.from_tsv import prefix_of
from wikiedits_assets.history.record import history_records
from wikiedits_assets.history.table import HISTORY
from wikiedits_assets.maintenance.chores import Chores, Done
from wikiedits_assets.maintenance.hidden import BLANKED


def clear_downloads(chores: Chores) -> Done:
    """Those that the lake has read go at once, and unfinished ones at the expiry."""
    read, kept, sizes = _read(chores.lake), _kept(chores.lake), dict[str, int]()
    # A user's own files have no version file.
    for version in (chores.lake.home / "downloads").rglob("*.version"):
        whole = version.with_suffix("")
        files = [path for path in (whole, version.with_suffix(".part"), version) if path.exists()]
        limit = chores.idle_since if whole in read and chores.is_idle else chores.expiry
        if whole not in kept and all(_changed(path) < limit for path in files):
            sizes |= {str(path): path.stat().st_size for path in files}
    return chores.delete("downloaded files", sizes)


def _read(lake: Lakehouse) -> set[Path]:
    dumps = [dump for wiki in staged_wikis(lake) for dump in staged_dumps_of_wiki(lake, wiki)]
    paths = {file.path for dump in dumps for file in dump.files}
    return paths | {file.path for record in history_records(lake).values() for file in record.files}


def _kept(lake: Lakehouse) -> set[Path]:
    """Each wiki's newest history, for rebuilds, unless it shows what has been hidden since."""
    records, history = history_records(lake), lake.open(HISTORY)
    newest = {partition.wiki: partition for partition, record in records.items() if record.build}
    names = [name_of(path) for partition in newest.values() for path in history.paths(partition)]
    return {
        file.path
        for partition in newest.values()
        for file in records[partition].files
        if not any(name.startswith(prefix_of(file)) and BLANKED in name for name in names)
    }


def _changed(path: Path) -> datetime:
    return in_utc(datetime.fromtimestamp(path.stat().st_mtime).astimezone())
