"""Loading XML, and merging into content_current."""

import logging
import shutil
import sys
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.in_process import load_history_only, open_pipeline
from benchmarks.measure import (
    WIKIEDITS,
    between_peers,
    command,
    empty_home,
    in_empty_lake,
    last_release,
    report,
    seconds,
)
from benchmarks.xml_inputs import current_pages, full_history, in_parts, one_long_page
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

WIKI = "benchwiki"
_MWXML = """import bz2, mwxml, sys
for path in sys.argv[1:]:
    for page in mwxml.Dump.from_file((bz2.open if path.endswith(".bz2") else open)(path, "rt")):
        for _ in page: 0"""


def against_mwxml():
    for form, dump in ("plain", [full_history(10**9)]), ("in .bz2 files", in_parts(10**9, 20)):
        load = partial(in_empty_lake, "load", *dump)
        ours, peer = between_peers(load, sys.executable, "-c", _MWXML, *dump)
        detail = f"{peer:.1f} s against {ours.seconds:.1f} s"
        ratio = peer / ours.seconds
        report(f"mwxml iterating 1 GB, {form}, ÷ `load` of it", ratio, at_least=4, detail=detail)
        report("Peak memory of that `load`, MiB", ours.peak_mib, 2048)


def against_last_release():
    dumps = {"one long page": one_long_page(), "short pages": full_history(10**9)}
    for what, dump in dumps.items():
        with last_release():
            old = in_empty_lake("load", dump).processor_seconds
        ours = in_empty_lake("load", dump).processor_seconds
        detail = f"{ours:.1f} s against {old:.1f} s"
        report(f"Processor time for 1 GB of {what} ÷ 0.2.0's", ours / old, 0.8, detail=detail)


def upsert_seconds(lake, pages):
    """PyIceberg's upsert of the changed rows, on a table of its own with the same files."""
    logging.getLogger("pyiceberg").setLevel(logging.ERROR)  # It names each column with no bounds.
    stored = lake.open(CONTENT_CURRENT)
    peer = lake.catalog.create_table("wmf_content.peer", CONTENT_CURRENT.schema)
    peer.add_files([shutil.copy(path.location, lake.scratch) for path in stored.paths()])
    rows = lake.open(CONTENT_HISTORY).iceberg.scan(f"revision_id > {pages}").to_arrow()
    rows = pa.table(rows.take(pc.sort_indices(rows["page_id"])), schema=CONTENT_CURRENT.schema)
    return seconds(peer.upsert, rows, ["page_id"])


def merges(pages=500_000):
    def refresh():
        build_from_upstream(pipeline, "content_current", (WIKI,))

    def table_files():
        folder = lake.home / "warehouse/wmf_content/mediawiki_content_current_v1"
        return {path: path.stat().st_size for path in folder.rglob("*.*")}

    first, second = current_pages(pages), current_pages(pages, changed_share=0.01)
    with empty_home() as home, open_pipeline(home) as pipeline:
        load_history_only(pipeline, first)
        backfill, lake = seconds(refresh), pipeline.lake
        before = table_files()
        unchanged = seconds(refresh)
        assert table_files() == before
        load_history_only(pipeline, second)
        peer = upsert_seconds(lake, pages)
        changed = seconds(refresh)
        written = sum(size for path, size in table_files().items() if path not in before)
    for what, time_taken, limit in (("no change", unchanged, 0.1), ("1%", changed, 1.25)):
        detail = f"{time_taken:.2f} s against {backfill:.2f} s"
        report(f"Merge of {what} ÷ backfill", time_taken / backfill, limit, detail=detail)
    report("PyIceberg's `upsert` ÷ that merge", peer / changed, at_least=7, detail=f"{peer:.1f} s")
    report("Bytes that it writes, % of the table's", 100 * written / sum(before.values()), 5)


def tenfold(pages=5_000_000):
    with empty_home() as home:
        for label, arguments in (
            ("5 million pages", [current_pages(pages)]),
            ("1% of them, changed", [current_pages(pages, 0.01, only_changed=True), "--partial"]),
        ):
            cost = command(WIKIEDITS, "load", *arguments, home=home)
            report(f"Peak memory of `load` of {label}, MiB", cost.peak_mib, 2048)
