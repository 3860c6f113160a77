"""Brings files from the dump site into the lake's folder, once."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from filelock import FileLock

from resources.dump_site import MAX_CONNECTIONS, DumpSite
from resources.errors import UserError
from wikiedits_assets.inputs.manifest import DumpFile
from wikiedits_assets.inputs.site.checksum_lists import ListedFile
from wikiedits_assets.notices import counted, in_bytes, notices
from wikiedits_assets.parallel import in_order
from wikiedits_assets.progress import note_done, progress

_FILES_IN_FLIGHT = MAX_CONNECTIONS + 2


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

    def discard(self, home: Path) -> None:
        """Deletes the download. A file that the user put in its place has no version, and stays."""
        local = self.local_path(home)
        local.with_name(f"{local.name}.lock").unlink(missing_ok=True)
        if (version := local.with_name(f"{local.name}.version")).exists():
            local.unlink(missing_ok=True)
            version.unlink()


def site_paths(files: Iterable[DumpFile]) -> set[str]:
    """Where on the dump site recorded files came from, wherever the lake was then."""
    return {file.path.as_posix().rpartition("/downloads/")[2] for file in files}


@contextmanager
def downloading(
    site: DumpSite, label: str, files: Sequence[RemoteFile]
) -> Iterator[Iterator[RemoteFile]]:
    """Yields the files in order, each once it is here. Only a few are fetched ahead of that."""
    home, given_up = site.settings.home, Event()
    if missing := {file: file.size or 0 for file in files if not file.is_in(home)}:
        total = in_bytes(sum(missing.values()))
        notices.info(f"{label}: downloading {counted(len(missing), 'file')}, {total}.")
        _refuse_without_room(home, label, [*missing])

    def fetch(file: RemoteFile) -> RemoteFile:
        def show(size: int) -> None:
            if given_up.is_set():
                raise InterruptedError
            note_done(file, size)

        show(0)
        _fetch(site, file, show)
        return file

    # Each file is downloaded, and then read.
    tasks = missing | {file.local_path(home): file.size or 0 for file in files}
    with progress(label, tasks), ThreadPoolExecutor(MAX_CONNECTIONS) as pool:
        try:
            yield in_order(pool, fetch, files, _FILES_IN_FLIGHT)
        finally:
            given_up.set()


def _refuse_without_room(home: Path, label: str, files: list[RemoteFile]) -> None:
    in_flight = sorted(file.size or 0 for file in files if file.listed)[-_FILES_IN_FLIGHT:]
    needed = sum(in_flight) + sum((file.size or 0) * _disk_per_byte(file) for file in files)
    if needed > (free := shutil.disk_usage(home).free):
        raise UserError(
            f"{label} needs about {in_bytes(needed)} of disk, and {home} has {in_bytes(free)} "
            "free. Free some, or take less with --from or --current-only."
        )


def _disk_per_byte(file: RemoteFile) -> float:
    """Returns the peak for each packed byte. History's download stays, and XML's does not."""
    if not file.listed:
        return 3
    # Current text is in two tables, and has no earlier revisions to be packed with.
    return 2 if "history" in file.path else 4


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
