"""S3 for DuckDB, through Arrow: DuckDB's own extension would have to be downloaded."""

from datetime import UTC, datetime

from fsspec.implementations.arrow import ArrowFSWrapper


class DuckS3(ArrowFSWrapper):  # type: ignore[misc]
    protocol = "s3"
    root_marker = ""
    cachable = False

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path.removeprefix("s3://")

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)  # A table's files never change.
