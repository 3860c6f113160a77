"""S3 for DuckDB, through Arrow: DuckDB's own extension would have to be downloaded."""

from collections import defaultdict
from datetime import UTC, datetime
from threading import get_ident

import pyarrow as pa
from fsspec.implementations.arrow import ArrowFSWrapper


class _SharedFile:
    """DuckDB's threads seek and then read through one handle, so each needs its own position."""

    def __init__(self, file: pa.NativeFile) -> None:
        self._file = file
        self._positions: dict[int, int] = defaultdict(int)

    def seek(self, position: int) -> None:
        self._positions[get_ident()] = position

    def tell(self) -> int:
        return self._positions[get_ident()]

    def read(self, size: int) -> bytes:
        data: bytes = self._file.read_at(size, self.tell())
        self.seek(self.tell() + len(data))
        return data

    def close(self) -> None:
        self._file.close()


class DuckS3(ArrowFSWrapper):  # type: ignore[misc]
    protocol = "s3"
    root_marker = ""
    cachable = False

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path.removeprefix("s3://")

    def open(self, path: str, mode: str = "rb", **options: object) -> _SharedFile:
        return _SharedFile(self.fs.open_input_file(self._strip_protocol(path)))

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)  # A table's files never change.
