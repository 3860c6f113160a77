"""Writes a small lake with every table, and its rows, to be kept when its format is released."""

import json
import shutil
import tarfile
from datetime import datetime, timedelta
from pathlib import Path

import dagster as dg

from tests.support.dumps import HIDDEN_TEXT, event, page, revision, tsv, write, xml
from tests.support.lake import open_test_lake
from tests.support.logs import item, move
from tests.support.mediawiki import Client, running_mediawiki
from wikiedits_assets.demo.dump_writers import history_lines, xml_pieces
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki
from wikiedits_assets.lakehouse.lake_folder import FORMAT_VERSION

FOLDER = Path("/tmp/stored-lake")  # Iceberg keeps full paths, so this one says nothing of anyone.

with dg.DagsterInstance.ephemeral() as instance, open_test_lake(FOLDER / "lake", instance) as lake:
    # The snapshot that brought this wiki's text is no longer kept.
    texts = xml(*(page(n, revision(n, f"text {n}")) for n in (1, 2, 3)), database="nnwiki", host="")
    lake.load(write(FOLDER / "nnwiki-20200201-pages-meta-history.xml", texts))
    edits = [event(n, f"2020-01-01 00:0{n}:00", page_id=n) for n in (1, 2, 3)]
    lake.load(*(write(FOLDER / f"2020-0{n}.nnwiki.all-time.tsv", tsv(*edits)) for n in (2, 3)))
    lake.maintain(keep_snapshots=1, expire_days=0)

    for month, text in ((2, None), (3, HIDDEN_TEXT)):
        pages = page(1, revision(1, "rude", inner=text), revision(2), title="B")
        log = item(1, "newusers/create", "User:User 1"), move(2, "A", "B")
        name = f"logged-20200{month}01-pages"
        lake.load(
            write(FOLDER / f"{name}-meta-history.xml", xml(pages, database="logged")),
            write(FOLDER / f"{name}-logging.xml", xml(*log, database="logged")),
        )

    with running_mediawiki(FOLDER / "site") as site:
        Client(site.api, "Admin").edit("Frog", "A frog.")
        lake.runner.build([site.url], name="crawled")

    wiki, stream = SyntheticWiki(edits=30), SyntheticStream()
    lake.load(
        write(FOLDER / "2026-07.madewiki.all-time.tsv", "".join(history_lines(wiki))),
        write(FOLDER / "madewiki-20260731-pages-meta-history.xml", "".join(xml_pieces(wiki))),
    )
    for number in (1, 2):
        edits = revision(10 * number, "first"), revision(10 * number + 1, "second", user=number)
        part = write(FOLDER / f"part-{number}.xml", xml(page(number, *edits)))
        lake.load(part, scope="partial", as_of=datetime(2020, 2, number))
    times = [datetime(2026, 8, 1) + timedelta(minutes=number) for number in range(8)]
    lake.replay(stream.change(time, 1, "News", editor(n)) for n, time in enumerate(times))
    rows = {table: lake.dicts(f"FROM {table}") for table in lake.contents()}
    write(FOLDER / "lake/rows.json", json.dumps(rows, default=str))

with tarfile.open(
    Path(__file__).with_name(f"lake-format-{FORMAT_VERSION}.tar.xz"), "w:xz"
) as archive:
    for path in sorted((FOLDER / "lake").iterdir()):
        if path.name not in ("locks", "scratch"):
            archive.add(path, path.name)
shutil.rmtree(FOLDER)
