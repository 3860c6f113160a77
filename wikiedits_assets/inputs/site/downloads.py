"""Brings files from the dump site into the lake's folder, once."""

import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from filelock import FileLock

from resources.dump_site import MAX_CONNECTIONS, DumpSite
from resources.errors import UserError
from wikiedits_assets.inputs.manifest import DumpFile
from wikiedits_assets.inputs.site.checksum_lists import ListedFile
from wikiedits_assets.notices import byte_progress, counted, in_bytes, notices

# Disk per packed byte, the download included. Page text packs far better with bzip2's large
# blocks than in Parquet, and is stored both staged and in a table.
_DISK_PER_TSV_BYTE = 3
_DISK_PER_XML_BYTE = 6


@dataclass(frozen=True)
class RemoteFile:
    path: str
    size: int | None
    listed: ListedFile | None = None

    def local_path(self, home: Path) -> Path:
        parts = self.path.split("/")
        if ".." in parts:
            raise UserError(f"The dump site names a file outside its own folders: {self.path}")
        return home.joinpath("downloads", *parts)

    def is_in(self, home: Path) -> bool:
        local = self.local_path(home)
        return local.exists() and self.size in (None, local.stat().st_size)


def site_paths(files: Iterable[DumpFile]) -> set[str]:
    """Where on the dump site recorded files came from, wherever the lake was then."""
    return {file.path.as_posix().rpartition("/downloads/")[2] for file in files}


def download_all(site: DumpSite, label: str, files: list[RemoteFile]) -> None:
    home = site.settings.home
    missing = [file for file in files if not file.is_in(home)]
    total = sum(file.size or 0 for file in missing)
    if missing:
        notices.info(f"{label}: downloading {counted(len(missing), 'file')}, {in_bytes(total)}.")
        _refuse_without_room(home, label, missing)
    arrived = dict.fromkeys(missing, 0)
    given_up = Event()

    def fetch(file: RemoteFile) -> None:
        def show(size: int) -> None:
            if given_up.is_set():
                raise InterruptedError
            arrived[file] = size
            bar.update(sum(arrived.values()) - bar.n)

        _fetch(site, file, show)

    with byte_progress(label, total) as bar, ThreadPoolExecutor(MAX_CONNECTIONS) as pool:
        try:
            list(pool.map(fetch, files))
        finally:
            given_up.set()


def _refuse_without_room(home: Path, label: str, files: list[RemoteFile]) -> None:
    needed = sum(
        (file.size or 0) * (_DISK_PER_XML_BYTE if file.listed else _DISK_PER_TSV_BYTE)
        for file in files
    )
    if needed > (free := shutil.disk_usage(home).free):
        raise UserError(
            f"{label} needs about {in_bytes(needed)} of disk, and {home} has {in_bytes(free)} "
            "free. Free some, or take less with --from or --current-only."
        )


def _fetch(site: DumpSite, file: RemoteFile, on_size: Callable[[int], None]) -> None:
    local = file.local_path(site.settings.home)
    with FileLock(local.with_name(f"{local.name}.lock")):
        if not file.is_in(site.settings.home):
            site.download(file.path, local, on_size)
        try:
            if not file.is_in(site.settings.home):
                raise UserError(
                    f"{site.url(file.path)} is not the size that its listing gives. "
                    "The site may still be copying it; try again later."
                )
            if file.listed:
                file.listed.verify(local)
        except UserError:
            local.unlink()
            raise
