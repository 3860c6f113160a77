"""Iceberg's own files, on disk before the catalog names them, so that a power cut loses none."""

import io
import os
from pathlib import Path

from pyiceberg.io import OutputStream
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO


class _SyncedWriter(io.BufferedWriter):
    def close(self) -> None:
        try:
            if not self.closed:
                self.flush()
                os.fsync(self.fileno())
        finally:
            super().close()


class _LocalFile(PyArrowFile):
    def create(self, overwrite: bool = False) -> OutputStream:
        (path := Path(self._path)).parent.mkdir(parents=True, exist_ok=True)
        return _SyncedWriter(io.FileIO(path, "w" if overwrite else "x"))


class DurableFileIO(PyArrowFileIO):
    def new_output(self, location: str) -> PyArrowFile:
        scheme, netloc, path = self.parse_location(location, self.properties)
        if scheme != "file":
            return super().new_output(location)
        return _LocalFile(location, path, self.fs_by_scheme(scheme, netloc))
