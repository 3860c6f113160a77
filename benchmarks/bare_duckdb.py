"""A peer for `load`: it unpacks a history file, writes Parquet and makes the cube, and no more."""

import json
import shutil
import sys
import tempfile

import duckdb
import indexed_bzip2

dump, columns, cube = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3]
lists = [name for name, kind in columns.items() if kind == "list"]
with tempfile.TemporaryDirectory(dir=".benchmarks") as folder:
    with indexed_bzip2.open(dump, parallelization=0) as packed, open(f"{folder}/tsv", "wb") as tsv:  # noqa: PTH123
        shutil.copyfileobj(packed, tsv, 2**22)
    split = ", ".join(f"coalesce(string_split({name}, ','), []) AS {name}" for name in lists)
    duckdb.execute(
        f"""COPY (
            SELECT * REPLACE ({split}), 'x' AS snapshot
            FROM read_csv('{folder}/tsv', sep = '\t', quote = '', auto_detect = false, columns = $1)
        ) TO '{folder}/history.parquet' (COMPRESSION zstd, COMPRESSION_LEVEL 1)""",
        [columns | dict.fromkeys(lists, "string")],
    )
    duckdb.execute(f"CREATE VIEW history AS FROM '{folder}/history.parquet'")
    duckdb.execute(
        f"COPY ({cube}) TO '{folder}/cube.parquet' (COMPRESSION zstd, COMPRESSION_LEVEL 1)"
    )
