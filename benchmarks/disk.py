"""The disk that text takes, and what packing it costs a reader."""

from statistics import median

import pyarrow.parquet as pq

from benchmarks.in_process import open_pipeline
from benchmarks.measure import WIKIEDITS, command, empty_home, report, seconds
from benchmarks.xml_inputs import REAL_XML
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

_BODY = "revision_content_slots['main'].content_body"
_QUERIES = {
    "Reading one page's text": f"SELECT sum(strlen({_BODY})) FROM $rows WHERE page_id = $page",
    "A search of all text": f"SELECT count(*) FROM $rows WHERE contains({_BODY}, 'Bakunin')",
}
_RUNS = 51
"""Many, since a small wiki's query takes about ten milliseconds."""


def loosely_packed(paths, target):
    """The same rows with Arrow's usual pages of 1 MiB, zstd's level 1 and row groups of 8 MiB."""
    schema = CONTENT_HISTORY.schema
    with pq.ParquetWriter(target, schema, compression="zstd", use_dictionary=False) as writer:
        for file in map(pq.ParquetFile, paths):
            for number in range(file.num_row_groups):
                rows = file.read_row_group(number).cast(schema)
                writer.write_table(rows, max(1, len(rows) * 2**23 // rows.nbytes))
    return [str(target)]


def against_the_download():
    for name, limit in (("enwiki-anarchism.xml.lzma", 5), ("eslagunanegra_pages_full.xml.7z", 3.5)):
        with empty_home() as home:
            cost = command(WIKIEDITS, "load", REAL_XML / name, "--wiki", "real", home=home)
            size = sum(
                path.stat().st_size for path in home.glob("warehouse/**/*") if path.is_file()
            )
            ratio = size / (REAL_XML / name).stat().st_size
            report(f"Warehouse ÷ {name}", ratio, limit, detail=f"{size / 1e6:.2f} MB")
            report(
                "Peak memory of its `load`, MiB",
                cost.peak_mib,
                2048,
                detail=f"{cost.seconds:.1f} s",
            )
            with open_pipeline(home) as pipeline:
                _compare_reading(pipeline.lake, pipeline.duckdb)


def _compare_reading(lake, sql):
    paths = [path.location for path in lake.open(CONTENT_HISTORY).paths()]
    layouts = paths, loosely_packed(paths, lake.scratch / "loose.parquet")
    ours, loose = (sql.read_parquet(CONTENT_HISTORY.schema, layout) for layout in layouts)
    page = sql.value("SELECT quantile_disc(page_id, 0.5) FROM $rows", rows=ours)
    for what, query in _QUERIES.items():
        pairs = [
            [seconds(lambda r=r, q=query: sql.rows(q, rows=r, page=page)) for r in (ours, loose)]
            for _ in range(_RUNS)
        ]
        packed, peer = map(median, zip(*pairs, strict=True))
        detail = f"{1000 * packed:.0f} ms against {1000 * peer:.0f} ms"
        report(f"{what} ÷ loosely packed", packed / peer, 1.25, detail=detail)
