"""Scratch folders. Each is locked while in use, so a killed process's can be told and removed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from filelock import FileLock, Timeout

from resources.errors import UserError


def is_read_only(home: Path) -> bool:
    return home.exists() and not os.access(home, os.W_OK)


def refuse_read_only(home: Path) -> None:
    if is_read_only(home):
        raise UserError(f"The lake in {home} is read-only. It can only be queried.")


@contextmanager
def scratch_folder(home: Path, name: str | None = None) -> Iterator[Path]:
    if is_read_only(home):
        with TemporaryDirectory(prefix="wikiedits-") as elsewhere:
            yield Path(elsewhere)
        return
    folder = home / "scratch" / (name or uuid4().hex)
    in_use = FileLock(folder / "in-use.lock", thread_local=False)
    with _registry_lock(home):
        for other in folder.parent.glob("*/"):
            if not _is_locked(other):
                shutil.rmtree(other, ignore_errors=True)
        folder.mkdir(parents=True)
        in_use.acquire()
    try:
        yield folder
    finally:
        with _registry_lock(home):
            in_use.release()
            shutil.rmtree(folder, ignore_errors=True)


def folders_in_use(home: Path) -> set[str]:
    with _registry_lock(home):
        return {folder.name for folder in home.glob("scratch/*/") if _is_locked(folder)}


def _registry_lock(home: Path) -> FileLock:
    return FileLock(home / "locks" / "scratch.lock")


def _is_locked(folder: Path) -> bool:
    with suppress(Timeout), FileLock(folder / "in-use.lock", timeout=0):
        return False
    return True
