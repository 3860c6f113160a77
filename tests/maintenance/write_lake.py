"""Writes a small lake with every table, to be kept when its format is released."""

import shutil
import tarfile
from datetime import datetime, timedelta
from pathlib import Path

import dagster as dg

from tests.support.dumps import write
from tests.support.lake import open_test_lake
from wikiedits_assets.demo.dump_writers import history_lines, xml_pieces
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.lakehouse.lake_folder import FORMAT_VERSION

FOLDER = Path("/tmp/stored-lake")  # Iceberg keeps full paths, so this one says nothing of anyone.

with dg.DagsterInstance.ephemeral() as instance, open_test_lake(FOLDER / "lake", instance) as lake:
    wiki, stream = SyntheticWiki(edits=30), SyntheticStream()
    lake.load(
        write(FOLDER / "2026-07.madewiki.all-time.tsv", "".join(history_lines(wiki))),
        write(FOLDER / "madewiki-20260731-pages-meta-history.xml", "".join(xml_pieces(wiki))),
    )
    times = [datetime(2026, 8, 1) + timedelta(minutes=number) for number in range(8)]
    lake.replay(stream.change(time, 1, "News", editor(n)) for n, time in enumerate(times))
    print({table: len(rows) for table, rows in lake.contents().items()})
with tarfile.open(
    Path(__file__).with_name(f"lake-format-{FORMAT_VERSION}.tar.xz"), "w:xz"
) as archive:
    for name in ("catalog.db", "lake.json", "staged", "warehouse"):
        archive.add(FOLDER / "lake" / name, name)
shutil.rmtree(FOLDER)
