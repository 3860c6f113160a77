"""Files in the warehouse, which is a local folder or lies in S3. Paths are strings in both."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from resources.errors import UserError
from resources.settings import Settings

HOW_TO_REPAIR = "Put the file back, or load the dump that it came from again."
_S3 = "s3://"


@dataclass(frozen=True, order=True)
class DataPath:
    """A table's data file, with the files that say which of its rows were deleted since."""

    location: str
    """Read alone, it gives the deleted rows too."""
    deletes: tuple[str, ...] = field(default=(), compare=False)
    may_lack_columns: bool = field(default=False, compare=False)
    """Whether it may be older than some of its table's columns."""


AnyPath = str | DataPath
"""A plain string is a file that no table holds yet."""


def data_path(path: AnyPath) -> DataPath:
    return DataPath(path) if isinstance(path, str) else path


class DamagedDataFileError(UserError):
    """A file of a table is missing or cannot be read."""


def refuse_damaged(damaged: Sequence[DataPath]) -> None:
    if names := ", ".join(path.location for path in damaged):
        raise DamagedDataFileError(f"{names} is missing or cut off. {HOW_TO_REPAIR}")


def name_of(path: AnyPath) -> str:
    return data_path(path).location.rpartition("/")[2]


def replace_text(path: Path, text: str, mode: int | None = None) -> None:
    """After a kill or a power cut, a local file has either its old text or its new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.{uuid4().hex}")
    unfinished.touch(0o666 if mode is None else 0o600)
    try:
        unfinished.write_text(text, encoding="utf-8")
        _sync(str(unfinished))
        if mode is not None:
            unfinished.chmod(mode)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _sync(path: str) -> None:
    with Path(path).open("r+b") as file:
        os.fsync(file.fileno())


@dataclass
class Storage:
    settings: Settings

    @property
    def warehouse(self) -> str:
        return self.settings.warehouse.rstrip("/") or str(self.settings.home / "warehouse")

    @property
    def is_s3(self) -> bool:
        return self.warehouse.startswith(_S3)

    @cached_property
    def s3(self) -> fs.S3FileSystem:
        """Without keys in the settings, it finds them as the AWS tools do."""
        settings, endpoint = self.settings, urlsplit(str(self.settings.s3_endpoint or ""))
        return fs.S3FileSystem(
            access_key=settings.s3_access_key_id.get_secret_value() or None,
            secret_key=settings.s3_secret_access_key.get_secret_value() or None,
            region=settings.s3_region,
            endpoint_override=endpoint.netloc or None,
            scheme=endpoint.scheme or None,
        )

    def __getstate__(self) -> dict[str, object]:
        return {"settings": self.settings}

    def refuse_if_unreachable(self) -> None:
        try:
            if self.is_s3:
                self.files_in(f"{self.warehouse}/reachable")
        except OSError as error:
            raise UserError(f"Cannot use the warehouse {self.warehouse}: {error}") from None

    def files_in(self, folder: str) -> dict[str, fs.FileInfo]:
        """At any depth, in order."""
        system, inner = self._locate(folder)
        found = system.get_file_info(fs.FileSelector(inner, recursive=True, allow_not_found=True))
        files = {folder + info.path.removeprefix(inner): info for info in found if info.is_file}
        return dict(sorted(files.items()))

    @contextmanager
    def parquet(self, path: str) -> Iterator[pq.ParquetFile]:
        system, inner = self._locate(path)
        try:
            with system.open_input_file(inner) as file:
                yield pq.ParquetFile(file)
        except FileNotFoundError:
            raise DamagedDataFileError(f"{path} is missing. {HOW_TO_REPAIR}") from None
        except pa.ArrowInvalid as error:
            raise DamagedDataFileError(f"{path} is cut off or corrupt. {HOW_TO_REPAIR}") from error

    def footer(self, path: AnyPath) -> pq.FileMetaData:
        with self.parquet(data_path(path).location) as file:
            return file.metadata

    def raw_footer(self, path: str) -> bytes:
        """Returns a Parquet file's encoded footer, which its length and four letters follow."""
        system, inner = self._locate(path)
        length = self.footer(path).serialized_size
        with system.open_input_file(inner) as file:
            return bytes(file.read_at(length, file.size() - 8 - length))

    def replace_footer(self, path: str, old_length: int, footer: bytes) -> None:
        """Changes a local file in place, unless another name is linked to it."""
        system, inner = self._locate(path)
        start = system.get_file_info(inner).size - 8 - old_length
        ending = footer + len(footer).to_bytes(4, "little") + b"PAR1"
        if not path.startswith(_S3) and Path(inner).stat().st_nlink == 1:
            with Path(inner).open("r+b") as file:
                file.seek(start)
                file.write(ending)
                file.truncate()
            return
        with system.open_input_file(inner) as old, self.create(copy := f"{path}.new") as new:
            new.upload(old.get_stream(0, start), buffer_size=2**23)
            new.write(ending)
        self.move(copy, path)

    def size(self, path: str) -> int | None:
        system, inner = self._locate(path)
        size: int | None = system.get_file_info(inner).size
        return size

    def read_text(self, path: str) -> str | None:
        system, inner = self._locate(path)
        try:
            with system.open_input_stream(inner, compression=None) as file:
                return str(file.read(), "utf-8", "replace")
        except FileNotFoundError:
            return None

    def write_text(self, path: str, text: str) -> None:
        """A reader sees the old text or the new."""
        if path.startswith(_S3):
            with self.create(path) as file:
                file.write(text.encode())
        else:
            replace_text(Path(self._locate(path)[1]), text)

    def create(self, path: str) -> pa.NativeFile:
        system, inner = self._locate(path, with_folder=True)
        return system.open_output_stream(inner, compression=None)

    def copy(self, source: str, target: str) -> None:
        (source_system, origin), (system, inner) = self._locate(source), self._locate(target, True)
        fs.copy_files(origin, inner, source_system, system)

    def link(self, source: str, target: str) -> None:
        """Copies a file that never changes. Where the disk has hard links, that takes no room."""
        if self.is_s3:
            return self.copy(source, target)
        inner = self._locate(target, True)[1]
        try:
            os.link(self._locate(source)[1], inner)
        except OSError:
            self.copy(source, target)
        os.utime(inner)  # An old file that no table names counts as abandoned.
        return _sync(inner)

    def move(self, source: str, target: str) -> None:
        (source_system, origin), (system, inner) = self._locate(source), self._locate(target, True)
        is_same_disk = _S3 not in source + target and (
            Path(source).stat().st_dev == Path(target).parent.stat().st_dev
        )
        if is_same_disk or (source.startswith(_S3) and target.startswith(_S3)):
            system.move(origin, inner)
        else:
            self.copy(source, target)
            source_system.delete_file(origin)
        self.sync(target)

    def sync(self, path: str) -> None:
        """Waits until the file would outlast a power cut."""
        if not path.startswith(_S3):
            _sync(self._locate(path)[1])

    def delete(self, path: str) -> None:
        system, inner = self._locate(path)
        with suppress(FileNotFoundError):
            system.delete_file(inner)

    def delete_folder(self, folder: str) -> None:
        system, inner = self._locate(folder)
        with suppress(FileNotFoundError):  # S3 says that of an empty folder too.
            system.delete_dir(inner)

    def _locate(self, path: str, with_folder: bool = False) -> tuple[fs.FileSystem, str]:
        if path.startswith(_S3):
            return self.s3, path.removeprefix(_S3)
        path = path.removeprefix("file://").removeprefix("file:")
        if with_folder:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        return fs.LocalFileSystem(), path
