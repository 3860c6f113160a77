"""Streams rows by their address in Parquet files, in any order, with bounded memory.

SQL chooses and orders the rows by their narrow columns. Joining or sorting a large column would
take memory in step with the table.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import ROW_GROUP_ROWS, with_columns
from wikiedits_assets.lakehouse.schema import BIGINT, INT
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.lakehouse.storage import AnyPath, data_path

if TYPE_CHECKING:
    from wikiedits_assets.lakehouse.duckdb.session import Session

_READS_PER_ROW_GROUP = 3
"""Past this, it is cheaper to read each row group once and spill its rows."""
_UNPACKED_SPILL_BYTES = 256 * 2**20


class RowCopy:
    """The picked rows, cut into batches of about `batch_bytes` that can be read side by side.

    `picks` has the addresses `_file` and `_pos` in `sources`, `_bytes` for about each row's size,
    and the columns of `order`. Rows take `columns` from `picks`, and the rest from their file.
    """

    def __init__(
        self,
        lake: Lakehouse,
        sql: "Session",
        schema: pa.Schema,
        sources: Sequence[AnyPath],
        picks: Relation,
        order: Sequence[str],
        batch_bytes: int,
        columns: Sequence[str] = (),
    ) -> None:
        self._storage, self._sql, self._schema, self._sources = lake.storage, sql, schema, sources
        self._columns = [name for name in schema.names if name not in columns]
        self._spilled: dict[int, list[tuple[Path, int]]] | None = None
        self._last_read = threading.local()
        # A wiki's own figure for a size can be wrong, so the row group's mean is a floor.
        size = f"greatest(_bytes, _mean_bytes // 4, {batch_bytes // ROW_GROUP_ROWS})"
        self._picks = sql.materialize(
            f"""SELECT
                {", ".join(["_file", "_pos - _start AS _row", "_group", *columns])},
                row_number() OVER in_order AS _rank,
                ((sum({size}) OVER in_order - {size}) // {batch_bytes})::BIGINT AS _batch
            FROM $picks JOIN $groups USING (_file) WHERE _pos >= _start AND _pos < _end
            WINDOW in_order AS (ORDER BY {", ".join(order)}, _file, _pos ROWS UNBOUNDED PRECEDING)
            ORDER BY _rank""",
            picks=picks,
            groups=sql.from_arrow(self._row_groups(picks)),
        )
        query = "SELECT _batch, _file, _group, max(_row) + 1 AS _end FROM $picks GROUP BY ALL"
        reads = sql.arrow(query, picks=self._picks)
        ends = reads.group_by(["_file", "_group"]).aggregate([("_end", "max")]).to_pylist()
        self._rows_needed = {(end["_file"], end["_group"]): end["_end_max"] for end in ends}
        self._batches: list[int] = reads["_batch"].unique().sort().to_pylist()
        if len(reads) > _READS_PER_ROW_GROUP * len(ends) + len(self._batches):
            is_large = len(self._batches) * batch_bytes > _UNPACKED_SPILL_BYTES
            self._spill(lake.new_folder(), "zstd" if is_large else None)

    def __iter__(self) -> Iterator[pa.Table]:
        return map(self.read, self.picks())

    def picks(self) -> Iterator[pa.Table]:
        """For `read`, a batch each. This runs SQL, so it stays on the session's thread."""
        for batch in self._batches:
            query = "FROM $picks WHERE _batch = $batch ORDER BY _rank"
            yield self._sql.arrow(query, picks=self._picks, batch=batch)

    def read(self, picks: pa.Table) -> pa.Table:
        if self._spilled is None:
            rows = pa.concat_tables(self._from_sources(picks))
        else:
            rows = pa.Table.from_batches(self._from_spill(picks["_batch"][0].as_py()))
        if (np.diff(ranks := rows["_rank"].to_numpy()) < 0).any():
            rows = rows.take(np.argsort(ranks))
        names = self._schema.names
        cells = [(rows if name in self._columns else picks)[name] for name in names]
        return pa.table(cells, schema=self._schema)

    def _row_groups(self, picks: Relation) -> pa.Table:
        groups = []
        for (file,) in self._sql.rows("SELECT DISTINCT _file FROM $picks", picks=picks):
            footer, start = self._storage.footer(self._sources[file]), 0
            for number, group in enumerate(map(footer.row_group, range(footer.num_row_groups))):
                if group.num_rows:
                    mean_bytes = group.total_byte_size // group.num_rows
                    groups.append((file, start, start + group.num_rows, number, mean_bytes))
                    start += group.num_rows
        fields = {"_file": INT, "_start": BIGINT, "_end": BIGINT, "_group": INT}
        return pa.Table.from_struct_array(
            pa.array(groups, pa.struct(fields | {"_mean_bytes": BIGINT}))
        )

    def _from_sources(self, picks: pa.Table) -> Iterator[pa.Table]:
        """A row group's picked rows at a time, each with its `_rank` and `_batch`."""
        schema = pa.schema(map(self._schema.field, self._columns))
        files, groups, positions = (picks[n].to_numpy() for n in ("_file", "_group", "_row"))
        order = np.lexsort((groups, files))
        starts = np.flatnonzero(np.diff(files[order]) | np.diff(groups[order])) + 1
        for chosen in np.split(order, starts):
            rows = self._row_group(files[chosen[0]], groups[chosen[0]])
            wanted = positions[chosen]
            is_run = (np.diff(wanted) == 1).all() and 2 * len(wanted) > len(rows)
            rows = rows.slice(wanted[0], len(wanted)) if is_run else rows.take(wanted)
            rows = with_columns(rows, schema)
            for name in ("_rank", "_batch"):
                rows = rows.append_column(name, picks[name].take(chosen))
            yield rows

    def _row_group(self, file: int, group: int) -> pa.Table:
        """As far as it is needed. Each thread keeps its last, where the next batch may begin."""
        last = self._last_read
        if getattr(last, "address", None) != (file, group):
            with self._storage.parquet(data_path(self._sources[file]).location) as parquet:
                size = self._rows_needed[file, group]
                batches = parquet.iter_batches(size, [group], self._columns, use_threads=False)
                last.rows = pa.table(next(batches))
            last.address = file, group
        return last.rows

    def _spill(self, folder: Path, compression: str | None) -> None:
        self._spilled = defaultdict(list)
        options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
        for (file,) in self._sql.rows("SELECT DISTINCT _file FROM $picks", picks=self._picks):
            picks = self._sql.arrow(
                "SELECT _file, _group, _row, _rank, _batch FROM $picks WHERE _file = $file "
                "ORDER BY _rank",
                picks=self._picks,
                file=file,
            )
            for group, rows in enumerate(self._from_sources(picks)):
                path = folder / f"{file}-{group}.arrow"
                batches, starts = np.unique(rows["_batch"].to_numpy(), return_index=True)
                (whole,) = rows.combine_chunks().to_batches()
                with pa.ipc.new_file(path, rows.schema, options=options) as writer:
                    for number, end in enumerate([*starts[1:], len(rows)]):
                        writer.write_batch(whole[starts[number] : end])
                        self._spilled[batches[number]].append((path, number))

    def _from_spill(self, batch: int) -> Iterator[pa.RecordBatch]:
        for path, number in (self._spilled or {})[batch]:
            with pa.OSFile(str(path)) as file:
                yield pa.ipc.open_file(file).get_batch(number)
