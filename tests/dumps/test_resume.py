"""Files are read as they arrive and only once, and a first load writes its text once."""

from datetime import datetime
from io import StringIO

import pyarrow as pa
import pytest

from resources.dump_site import DumpSite
from resources.errors import UserError
from tests.support import building
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import everything_in
from wikiedits_assets.ingest.drop import drop
from wikiedits_assets.ingest.dumps import parsing
from wikiedits_assets.ingest.dumps.build import due_snapshot
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb import merge
from wikiedits_assets.lakehouse.parquet import ROW_GROUP_ROWS, write_rows
from wikiedits_assets.lakehouse.schema import BIGINT, Column, Table
from wikiedits_assets.maintenance.context import MaintenanceContext
from wikiedits_assets.maintenance.unfinished import expire_unfinished
from wikiedits_assets.mediawiki.tsv.reader import TsvReader
from wikiedits_assets.query.status import print_status
from wikiedits_assets.times import utc_now


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that were read through, in order."""
    names, tables, chunks = [], TsvReader.tables, parsing.chunks
    monkeypatch.setattr(TsvReader, "tables", lambda r: names.append(r.path.name) or tables(r))
    monkeypatch.setattr(parsing, "chunks", lambda p, h: names.append(p.name) or chunks(p, h))
    return names


def year(folder, number, tail=b"", **cells):
    content = tsv(event(number, f"{number}-02-01 00:00:00", **cells)) + tail
    return write(folder / f"2026-07.nnwiki.{number}.tsv", content)


def stop_at_2026(lake, folder, **cells):
    with pytest.raises(UserError, match="line 2"):
        lake.load(year(folder, 2025, **cells), year(folder, 2026, tail=b"cut\toff"))


def unfinished(lake):
    return list(lake.home.glob("warehouse/wikiedits/unfinished/*/*"))


def expire(lake, before):
    now = utc_now()
    return expire_unfinished(MaintenanceContext(lake.house, lake.session, before, now, True, False))


def test_no_finished_file_is_read_again_after_a_bad_one_or_a_failed_commit(
    lake, tmp_path, reads, monkeypatch
):
    stop_at_2026(lake, tmp_path)
    assert lake.rows("FROM mediawiki_history") == []
    files = year(tmp_path, 2025), year(tmp_path, 2026)

    def fill_the_disk(draft, add=Draft._added_files):
        add(draft)
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Draft, "_added_files", fill_the_disk)
        with pytest.raises(OSError, match="No space"):
            lake.load(*files)
    lake.load(*files)
    assert [name[-8:-4] for name in reads] == ["2025", "2026", "2026"]
    assert lake.column("SELECT revision_id FROM mediawiki_history ORDER BY 1") == [2025, 2026]
    assert not unfinished(lake)


def test_a_read_file_that_was_cut_or_whose_input_changed_is_read_again(lake, tmp_path):
    stop_at_2026(lake, tmp_path)
    stop_at_2026(lake, tmp_path, event_comment="Changed")
    for path in lake.home.glob("warehouse/wikiedits/unfinished/**/*.parquet"):
        path.write_bytes(path.read_bytes()[:-9])
    lake.load(year(tmp_path, 2025, event_comment="Changed"))
    assert lake.column("SELECT event_comment FROM mediawiki_history") == ["Changed"]


def test_unfinished_work_is_dropped_expired_and_redacted(lake, tmp_path):
    for snapshot in None, "2026-07":
        stop_at_2026(lake, tmp_path)
        assert drop(lake.pipeline, "nnwiki", snapshot, None, is_dry_run=True)[0].count == 1
        assert unfinished(lake)
        drop(lake.pipeline, "nnwiki", snapshot, None, is_dry_run=False)
        assert not unfinished(lake)
    stop_at_2026(lake, tmp_path)
    assert [expire(lake, time).count for time in (datetime.min, utc_now())] == [0, 1]

    stop_at_2026(lake, tmp_path, event_comment="Secret")
    hidden = event(2025, "2025-02-01 00:00:00", revision_deleted_parts="comment")
    lake.load(write(tmp_path / "2026-08.nnwiki.all-time.tsv", tsv(hidden)))
    assert any("Secret" in text for text in everything_in(lake.home))
    expire(lake, datetime.min)
    assert not any("Secret" in text for text in everything_in(lake.home))


def test_a_build_reads_as_it_downloads_deletes_its_xml_and_fetches_none_twice(site, lake, reads):
    site.add_history("nnwiki", "2026-07", "all-time", tsv(event(99)))
    origin = {"database": "nnwiki", "host": "nn.wikipedia.org"}
    parts = {f"p{n}p{n}": xml(page(n, revision(n)), **origin) for n in range(1, 9)}
    *_, last = site.add_export("nnwiki", "2026-07-01", parts)
    seen = []
    site.faults[last] = [lambda: seen.extend(reads)]
    site.files[last], whole = site.files[last][::-1], site.files[last]
    with pytest.raises(UserError, match="checksum"):
        building.build(lake.pipeline, DumpSite(lake.house.settings), ["nnwiki"], content="history")
    assert len(seen) >= 3
    assert not list(lake.home.glob("downloads/**/*.xml.bz2"))

    site.files[last] = whole
    building.build(lake.pipeline, DumpSite(lake.house.settings), ["nnwiki"], content="history")
    assert (len(site.downloads), len(reads)) == (1 + 8 + 1, 1 + 8)
    assert lake.value("SELECT count(text) FROM pages") == 8
    assert lake.value("SELECT count(*) FROM namespaces") > 1
    assert not list(lake.home.glob("downloads/**/*.xml.*"))


@pytest.mark.parametrize(
    ("name", "pages", "is_adopted"),
    [
        ("my_wiki-20260101-pages-meta-history.xml", (1, 2), True),
        ("my_wiki-20260101-pages-meta-history.xml", (2, 1), False),
        ("undated.xml", (1, 2), False),
    ],
)
def test_a_first_load_copies_no_text_that_is_already_in_its_final_form(
    lake, tmp_path, monkeypatch, name, pages, is_adopted
):
    copied, copy = [], merge._copy
    monkeypatch.setattr(merge, "_copy", lambda *given: copied.append(1) or copy(*given))
    dump = xml(*(page(n, revision(n, f"text {n}")) for n in pages))
    lake.merge_history_only(write(tmp_path / name, dump))
    assert bool(copied) != is_adopted
    table = lake.house.catalog.load_table("wmf_content.mediawiki_content_history_v1")
    rows = table.scan().to_arrow().sort_by("page_id").to_pylist()
    texts = [dict(row["revision_content_slots"])["main"]["content_body"] for row in rows]
    assert (texts, {row["wiki_id"] for row in rows}) == (["text 1", "text 2"], {"my_wiki"})
    assert all(row["row_content_update_dt"] for row in rows)


def test_several_writers_lose_no_row_group(lake):
    table = Table("wmf.numbers", "", (Column("number", BIGINT, ""),), None)
    starts = range(0, 70 * ROW_GROUP_ROWS, ROW_GROUP_ROWS)
    groups = (pa.table({"number": pa.arange(start, start + ROW_GROUP_ROWS)}) for start in starts)
    paths = write_rows(groups, lake.house.storage, f"{lake.house.scratch}/n", table, writers=2)
    rows = lake.session.read_parquet(table.schema, paths)
    count, total = lake.session.row("SELECT count(*), sum(number) FROM $rows", rows=rows)
    assert (len(paths), count, total) == (4, starts.stop, count * (count - 1) // 2)


def test_a_user_hears_what_a_stopped_load_has_read(lake, tmp_path, caplog):
    stop_at_2026(lake, tmp_path)
    print_status(lake.house, status := StringIO())
    assert all("unfinished load has read 1 file" in t for t in (caplog.text, status.getvalue()))
    caplog.clear()
    lake.load(year(tmp_path, 2025), year(tmp_path, 2026))
    assert "an earlier run has read 1 file" in caplog.text
    assert "unfinished load" not in caplog.text


def test_a_build_goes_on_with_other_options_from_a_newer_dump_of_the_same_files(site, lake, reads):
    def build(**options):
        dumps = DumpSite(lake.house.settings)
        building.build(lake.pipeline, dumps, ["nnwiki"], content="history", **options)

    site.add_history("nnwiki", "2026-07", "all-time", tsv(event(99)))
    origin = {"database": "nnwiki", "host": "nn.wikipedia.org"}
    parts = {f"p{n}p{n}": xml(page(n, revision(n)), **origin) for n in (1, 2)}
    _, last = site.add_export("nnwiki", "2026-08-01", parts)
    site.files[last] = site.files[last][::-1]
    with pytest.raises(UserError, match="checksum"):
        build(from_month="2019-01")
    assert drop(lake.pipeline, "nnwiki", "2026-07", None, is_dry_run=True)[0].count == 2

    site.add_export("nnwiki", "2026-09-01", parts)
    build()
    assert [name[-12:-8] for name in reads if "xml" in name] == ["p1p1", "p2p2"]
    assert lake.value("SELECT count(text) FROM pages") == 2
    assert due_snapshot(lake.house, DumpSite(lake.house.settings), "nnwiki") is None
    assert not unfinished(lake)
