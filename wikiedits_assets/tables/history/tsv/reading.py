"""Reads one TSV file into Parquet files of history."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.inputs.manifest import TsvFile
from wikiedits_assets.inputs.sources.source import READER_VERSIONS
from wikiedits_assets.inputs.staged.read_files import ReadFile, ReadFiles
from wikiedits_assets.lakehouse.parquet import with_columns, write_rows
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.tsv.reader import TsvReader
from wikiedits_assets.parallel import WORKERS
from wikiedits_assets.progress import note_done
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.times import start_of

_WORKERS_PER_WRITER = 3
"""Writing takes about half as long as unpacking and parsing."""


@dataclass(frozen=True)
class HistoryReader:
    read_files: ReadFiles
    partition: Partition
    from_month: str | None

    def key(self, file: TsvFile) -> str:
        shape = READER_VERSIONS["tsv"], HISTORY.schema.names, self.partition, self.from_month
        return digest(file.sha256, shape)

    def read(self, file: TsvFile) -> ReadFile:
        read = self.read_files.read_once(self.key(file), partial(self._write, file))
        note_done(file.path)
        return read

    def _write(self, file: TsvFile, stem: str) -> tuple[ReadFile, list[str]]:
        skipped = 0

        def rows() -> Iterator[pa.Table]:
            nonlocal skipped
            for events in reader.tables():
                if self.from_month:
                    is_wanted = pc.greater_equal(
                        events["event_timestamp"], start_of(self.from_month)
                    )
                    skipped += len(events) - pc.sum(is_wanted, min_count=0).as_py()
                    events = events.filter(is_wanted)
                yield _as_history(events, self.partition)

        file.verify()
        reader, writers = TsvReader(file.path), max(1, WORKERS // _WORKERS_PER_WRITER)
        paths = write_rows(rows(), self.read_files.storage, stem, HISTORY, writers=writers)
        file.verify()
        facts = {"event_span": reader.span, "rows": reader.rows, "rows_skipped": skipped}
        file = file.model_copy(update=facts | {"reader_version": READER_VERSIONS["tsv"]})
        return ReadFile(file=file, snapshot=self.partition.snapshot), paths


def _as_history(events: pa.Table, partition: Partition) -> pa.Table:
    """Adds the partition's columns, and nulls for those that an older layout lacks."""
    columns = dict(zip(events.column_names, events.columns, strict=True))
    for name, value in zip(HISTORY.partitioning, partition, strict=True):
        columns[name] = pa.repeat(value, events.num_rows)
    return with_columns(pa.table(columns), HISTORY.schema)
