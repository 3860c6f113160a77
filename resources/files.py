"""Tells whether what is remembered of a local file still holds."""

from pathlib import Path


def version_of(path: Path) -> object:
    """The same under any of the file's names, until it is changed or replaced."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
