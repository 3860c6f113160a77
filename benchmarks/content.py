"""Loading XML, and merging into content_current."""

import shutil
import sys
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from tests.support.merging import merge_dump, refresh

from benchmarks.measure import (
    WIKIEDITS,
    between_peers,
    command,
    empty_home,
    in_empty_lake,
    report,
    seconds,
)
from benchmarks.xml_inputs import REAL_XML, current_pages, full_history
from resources.settings import load_settings
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

WIKI = "benchwiki"
_MWXML = (
    "import mwxml, sys\nfor page in mwxml.Dump.from_file(open(sys.argv[1])):\n  for _ in page: 0"
)


def large_page():
    cost = in_empty_lake("load", REAL_XML / "enwiki-anarchism.xml.lzma")
    report(
        "Peak memory for the 1.05 GB page, MiB", cost.peak_mib, 2048, detail=f"{cost.seconds:.1f} s"
    )


def against_mwxml():
    dump = full_history(10**9)
    ours, peer = between_peers(
        partial(in_empty_lake, "load", dump), sys.executable, "-c", _MWXML, dump
    )
    detail = f"{peer:.1f} s against {ours.seconds:.1f} s"
    ratio = peer / ours.seconds
    report("mwxml iterating 1 GB ÷ `load` of it", ratio, at_least=2.5, detail=detail)
    report("Peak memory of that `load`, MiB", ours.peak_mib, 2048)


def upsert_seconds(lake, pages):
    """PyIceberg's upsert of the changed rows, on a table of its own with the same files."""
    stored = lake.open(CONTENT_CURRENT)
    peer = lake.catalog.create_table("wmf_content.peer", CONTENT_CURRENT.schema)
    peer.add_files([shutil.copy(path, lake.scratch) for path in stored.paths()])
    rows = lake.open(CONTENT_HISTORY).iceberg.scan(f"revision_id > {pages}").to_arrow()
    rows = pa.table(rows.take(pc.sort_indices(rows["page_id"])), schema=CONTENT_CURRENT.schema)
    return seconds(peer.upsert, rows, ["page_id"])


def merges(pages=500_000):
    first, second = current_pages(pages), current_pages(pages, changed_share=0.01)
    with empty_home() as home, open_lake(load_settings(home)) as (lake, sql):
        merge_dump(lake, sql, first)
        backfill = seconds(refresh, lake, sql, WIKI)
        before = lake.open(CONTENT_CURRENT).iceberg.metadata_location
        unchanged = seconds(refresh, lake, sql, WIKI)
        assert lake.open(CONTENT_CURRENT).iceberg.metadata_location == before
        merge_dump(lake, sql, second)
        peer = upsert_seconds(lake, pages)
        changed = seconds(refresh, lake, sql, WIKI)
    against = f"s against {backfill:.2f} s"
    report(
        "Merge of no change ÷ backfill",
        unchanged / backfill,
        0.1,
        detail=f"{unchanged:.2f} {against}",
    )
    report("Merge of 1% ÷ backfill", changed / backfill, 1.25, detail=f"{changed:.2f} {against}")
    report(
        "PyIceberg's `upsert` ÷ that merge", peer / changed, at_least=2.5, detail=f"{peer:.1f} s"
    )


def tenfold(pages=5_000_000):
    with empty_home() as home:
        for label, arguments in (
            ("5 million pages", [current_pages(pages)]),
            ("1% of them, changed", [current_pages(pages, 0.01, only_changed=True), "--partial"]),
        ):
            cost = command(WIKIEDITS, "load", *arguments, home=home)
            report(f"Peak memory of `load` of {label}, MiB", cost.peak_mib, 2048)
