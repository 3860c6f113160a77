"""A mistake can be taken back."""

import subprocess
from datetime import timedelta

import pytest

from resources.dump_site import DumpSite
from resources.errors import UserError
from resources.settings import load_settings
from tests.support.dumps import edit, event, page, revision, tsv, write, xml
from tests.support.lake import everything_in, open_test_lake, start
from tests.support.logs import move
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.dumps.build import due_snapshot
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.tables.discovery import stored_wikis
from wikiedits_assets.times import utc_now


def news(wiki):
    stream, start = SyntheticStream(wiki, f"{wiki}.example"), utc_now() - timedelta(hours=1)
    return [
        stream.change(start + timedelta(minutes=n), 1, f"Of {wiki}", editor(n)) for n in range(8)
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("x.tsv", {"snapshot": "2062-01", "scope": "complete"}),
        ("2062-01.nnwiki.all-time.tsv", {}),
        ("nnwiki-20620101-pages-meta-history.xml", {}),
    ],
)
def test_a_snapshot_in_the_future_is_refused(lake, tmp_path, name, options):
    content = tsv(event()) if name.endswith("tsv") else xml(page(1, revision(1)))
    with pytest.raises(UserError, match=r"2062-01 is in the future.*--snapshot"):
        lake.load(write(tmp_path / name, content), **options)


def test_a_refused_load_leaves_no_trace_but_its_run(lake, tmp_path):
    lake.runner.load([write(tmp_path / "2026-07.nnwiki.2020.tsv", tsv(event(1)))], LoadOptions())
    files, instance = sorted(lake.home.glob("warehouse/**/*.*")), lake.runner.instance
    for name in ("2026-07.nnwiki.2021.tsv", "2026-08.sewiki.2021.tsv"):
        with pytest.raises(UserError, match="cut off"):
            lake.runner.load(
                [write(tmp_path / name, tsv(event(2)) + b"nnwiki\trevis")], LoadOptions()
            )
    assert sorted(lake.home.glob("warehouse/**/*.*")) == files
    assert instance.get_dynamic_partitions("wikiedits_snapshots") == ["2026-07|nnwiki"]
    assert [run.job_name for run in instance.get_runs() if run.is_failure] == ["load_files"] * 2
    lake.rebuild("nnwiki", "2026-07")
    assert lake.column("SELECT revision_id FROM mediawiki_history") == [1]


def test_a_wiki_goes_from_every_table_download_setting_and_partition(site, lake, monkeypatch):
    for wiki in ("nnwiki", "sewiki"):
        site.add_history(
            wiki, "2026-07", "all-time", tsv(edit(1, wiki_db=wiki, page_title=f"Of_{wiki}"))
        )
        dump = xml(
            page(1, revision(1, f"Of_{wiki}")), database=wiki, host=f"{wiki[:2]}.wikipedia.org"
        )
        site.add_export(wiki, "2026-08-01", {"p1p1": dump})
    lake.runner.build(["nnwiki", "sewiki"], content="history")
    lake.replay([*news("nnwiki"), *news("sewiki"), *news("replayed")])
    monkeypatch.delenv("WIKIEDITS_FOLLOW")
    write(lake.home / "wikiedits.toml", 'follow = ["nnwiki", "sewiki"]')

    before, planned = lake.contents(), lake.runner.drop("nnwiki", yes=False)
    assert lake.contents() == before
    assert lake.runner.drop("nnwiki") == planned
    lake.runner.drop("replayed")
    assert stored_wikis(lake.house) == list(load_settings(lake.home).follow) == ["sewiki"]
    assert lake.contents() == {
        table: [row for row in rows if "sewiki" in row] for table, rows in before.items()
    }
    instance = lake.runner.instance
    keys = {
        key
        for name in ("wikiedits_snapshots", "wikiedits_wikis")
        for key in instance.get_dynamic_partitions(name)
    }
    assert keys == {"2026-07|sewiki", "sewiki"}
    lake.maintain(expire_days=0)
    assert not [
        text for text in everything_in(lake.home) if "Of_nnwiki" in text or "Of_repl" in text
    ]


def test_a_dropped_snapshot_is_not_built_again_unasked(site, lake):
    site.add_history("nnwiki", "2026-06", "all-time", tsv(event(1)))
    site.add_history("nnwiki", "2026-07", "all-time", tsv(event(1), event(2)))
    for snapshot in ("2026-06", "2026-07"):
        lake.runner.build(["nnwiki"], snapshot)
    lake.runner.drop("nnwiki", "2026-07")
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly_latest") == 1
    assert due_snapshot(lake.house, DumpSite(lake.house.settings), "nnwiki") is None
    assert lake.runner.instance.get_dynamic_partitions("wikiedits_snapshots") == ["2026-06|nnwiki"]
    assert [path.name[:7] for path in lake.home.rglob("*.bz2")] == ["2026-06"]
    lake.runner.build(["nnwiki"])
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly_latest") == 2


def test_dropping_a_wrong_dump_takes_its_text_out_and_lets_the_right_one_back(lake, tmp_path):
    right = write(
        tmp_path / "right.xml", xml(page(1, revision(1, "right")), page(2, revision(2, "too")))
    )
    wrong = write(
        tmp_path / "wrong.xml", xml(page(1, revision(1, "right")), page(3, revision(3, "wrong")))
    )
    lake.load(right, snapshot="2020-02", scope="complete")
    lake.load(wrong, snapshot="2026-01", scope="complete")
    lake.runner.drop("my_wiki", "2026-01")
    assert lake.rows("SELECT page_id, text FROM pages ORDER BY 1") == [(1, "right"), (2, None)]
    lake.load(right, snapshot="2020-02", scope="complete")
    assert lake.column("SELECT text FROM pages ORDER BY page_id") == ["right", "too"]
    with pytest.raises(UserError, match=r"has no snapshot 2026-02\. It has 2020-02"):
        lake.runner.drop("my_wiki", "2026-02")
    with pytest.raises(UserError, match=r"no wiki called 'mywiki'\. It has my_wiki"):
        lake.runner.drop("mywiki")


def test_the_last_snapshot_takes_the_log_and_the_namespaces_with_it(lake, tmp_path):
    pages = write(tmp_path / "pages.xml", xml(page(1, revision(1))))
    lake.load(pages, write(tmp_path / "log.xml", xml(move(2, "A", "B"))))
    lake.runner.drop("my_wiki", "2020-01")
    assert stored_wikis(lake.house) == []


def test_the_command_shows_what_would_go_and_asks(lake, tmp_path):
    lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event())))
    for answer, left in (("\n", ["nnwiki"]), ("y\n", [])):
        shown, _ = start(lake.home, "drop", "nnwiki", stdin=subprocess.PIPE).communicate(answer)
        assert "rows of wmf.mediawiki_history" in shown
        with open_test_lake(lake.home) as after:
            assert stored_wikis(after.house) == left
