"""A lake outlives the version that wrote it, and the folder that it was in."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections import Counter
from functools import partial
from io import StringIO
from pathlib import Path

import pytest

from resources.errors import UserError
from tests.support.dumps import event, page, revision, tsv, write, xml
from tests.support.lake import WIKIEDITS, open_test_lake, wikiedits
from tests.support.logs import item
from wikiedits_assets.ingest.plan import stale_partitions
from wikiedits_assets.inputs.sources.table import sources_by_wiki
from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.migrations import migrate
from wikiedits_assets.query.status import print_status
from wikiedits_assets.tables.content_history.texts import has_old_texts
from wikiedits_assets.tables.discovery import public_tables

STORED_LAKES = sorted(Path(__file__).parent.glob("lake-format-*.tar.xz"))
"""Each as `python -m tests.maintenance.write_lake` wrote it when its format was released."""


def unpacked(archive, home):
    with tarfile.open(archive) as packed:
        packed.extractall(home, filter="data")
    write(home / "wikiedits.toml", "event_retention_days = 36500")
    return json.loads((home / "rows.json").read_text())


def assert_rows(lake, expected, tables):
    """In the columns that they had then."""
    for table in filter(expected.get, tables):
        found = lake.dicts(f"SELECT {', '.join(expected[table][0])} FROM {table}")
        assert sorted(json.dumps(row, default=str) for row in found) == sorted(
            map(json.dumps, expected[table])
        ), table


@pytest.mark.parametrize("archive", STORED_LAKES, ids=lambda path: path.name)
def test_a_lake_of_each_released_format_opens_whole_and_stays_so(lake, tmp_path, archive):
    rows = unpacked(archive, home := tmp_path / "old")
    with open_test_lake(home, lake.runner.instance) as old:
        assert_rows(old, rows, rows)
        assert old.trending().entries[0].title == "News"

        old.maintain(expire_days=0)
        # Derived tables and history from XML are made again, by today's definitions.
        assert_rows(old, rows, [name for name in rows if "content" in name or "events" in name])
        counts = "SELECT wiki_db, sum(edit_count) FROM edit_hourly_latest GROUP BY 1 ORDER BY 1"
        assert {("madewiki", 30), ("my_wiki", 4)} <= {*old.rows(counts)}
        ids = Counter(row["revision_id"] for row in rows["wmf.mediawiki_history"])
        # Today's code has more page and user events.
        found = Counter(old.column("SELECT revision_id FROM mediawiki_history"))
        assert found.pop(None, 0) >= ids.pop(None, 0)
        assert found == ids
        assert not [*home.glob("staged"), *home.glob("warehouse/staged/*")]
        assert not stale_partitions(old.house)

        keys = old.runner.instance.get_dynamic_partitions("wikiedits_snapshots")
        assert keys == sorted(
            {f"{r['snapshot']}|{r['wiki_db']}" for r in rows["wmf.mediawiki_history"]}
        )
        old.rebuild("my_wiki", "2020-01")
        old.run("content", "madewiki")
        assert (dict(old.rows(counts))["my_wiki"], old.metadata("content_current")["updates"]) == (
            4,
            0,
        )


def test_format_2_gets_its_sources_and_keeps_every_row(lake, tmp_path):
    rows = unpacked(STORED_LAKES[1], home := tmp_path / "old")
    with open_test_lake(home, lake.runner.instance) as old:
        assert has_old_texts(old.house, "madewiki")
        migrate(old.house)
        assert_rows(old, rows, rows)
        # Today's code gives the same rows, but for a hash that the wiki has since hidden, and
        # for a page's logged creation, which is two events.
        old.runner.build_stale(stale_partitions)
        for row in list(history := rows["wmf.mediawiki_history"]):
            if row["event_log_id"] and (row["event_entity"], row["event_type"]) == (
                "page",
                "create",
            ):
                history.append(row | {"event_type": "create-page"})
                row.update(event_log_id=None, event_comment=None)
            if (row["wiki_db"], row["revision_id"]) == ("logged", 1):
                row.update(revision_deleted_parts=["text"], revision_text_sha1=None)
        assert_rows(old, rows, rows)
        kinds = {
            wiki: [source.kind for source in sources.kept()]
            for wiki, sources in sources_by_wiki(old.house).items()
        }
        assert kinds == {
            "crawled": ["crawl"],
            "logged": ["log", "xml", "xml"],
            "madewiki": ["xml", "tsv"],
            "my_wiki": ["xml", "xml"],
            "nnwiki": ["xml", "tsv"],
        }
        # The dump that gave nnwiki its text went with its snapshot.
        export = xml(
            page(1, revision(1, "text 1")), page(9, revision(9)), database="nnwiki", host=""
        )
        old.load(write(tmp_path / "export.xml", export), snapshot="2020-06", scope="partial")
        old.runner.drop("nnwiki", "2020-06")
        texts = "SELECT text FROM pages WHERE wiki_id = 'nnwiki' ORDER BY 1"
        assert old.column(texts) == ["text 1", "text 2", "text 3"]

        shown = xml(page(1, revision(1, "rude"), revision(2), title="B"), database="logged")
        old.load(write(tmp_path / "logged-20200101-pages-meta-history.xml", shown))
        assert not [
            row
            for row in old.contents()["wmf_content.mediawiki_content_history_v1"]
            if "rude" in row
        ]


def test_a_log_that_format_3_took_in_can_be_dropped(lake, tmp_path):
    unpacked(STORED_LAKES[2], home := tmp_path / "old")
    with open_test_lake(home, lake.runner.instance) as old:
        logs = sources_by_wiki(old.house)["logged"].kept("log")
        later = xml(item(3, "newusers/create", "User:User 3"), database="logged")
        old.load(write(tmp_path / "logged-20200401-pages-logging.xml", later))
        counts = []
        for log in logs:  # Both have the same two items.
            old.runner.drop("logged", source=log.number)
            counts.append(old.house.open(LOG).row_count(("logged",)))
        assert counts == [3, 1]


@pytest.mark.parametrize("archive", STORED_LAKES, ids=lambda path: path.name)
def test_reading_and_dry_runs_upgrade_nothing(lake, tmp_path, archive):
    unpacked(archive, home := tmp_path / "old")
    version = json.loads((home / "lake.json").read_text())["format"]
    with open_test_lake(home, lake.runner.instance) as old:
        print_status(old.house, StringIO())
        files = sorted(home.glob("warehouse/**/*.*"))
        assert [*old.maintain(dry_run=True)] == [
            f"upgrade from format {version}, before which a dry run can tell no more"
        ]
        with pytest.raises(UserError, match="Run wikiedits maintain first"):
            old.runner.drop("my_wiki", yes=False)
    assert sorted(home.glob("warehouse/**/*.*")) == files
    assert json.loads((home / "lake.json").read_text())["format"] == version


@pytest.mark.parametrize("place", ["where it was written", "published elsewhere"])
def test_a_read_only_lake_can_be_queried(lake, tmp_path, place):
    if place == "published elsewhere":
        unpacked(STORED_LAKES[0], home := tmp_path / "published")
    else:
        home = lake.home
        lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(*map(event, range(34)))))
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    # Root may write anywhere, unless it gives that right up.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else ["env"]
    query = "SELECT sum(edit_count) FROM wmf.edit_hourly_latest"
    script = f"import wikiedits_assets; print(wikiedits_assets.connect().sql({query!r}).fetchall())"
    run = partial(wikiedits, home, *as_a_user[1:], program=as_a_user[0])
    assert run(WIKIEDITS, "sql", query).split()[-1] == "34"
    assert run(sys.executable, "-c", script).strip() == "[(34,)]"
    for command in (["maintain"], ["follow", "nnwiki"]):
        assert "read-only" in run(WIKIEDITS, *command, fails=True)
    subprocess.run(["chmod", "-R", "u+w", home], check=True)


def test_maintenance_in_a_copy_leaves_the_original_alone(lake, tmp_path):
    lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(1))))
    contents = lake.contents()
    files = {path: path.read_bytes() for path in lake.home.glob("warehouse/**/*.*")}
    shutil.copytree(lake.home, tmp_path / "copy")
    with open_test_lake(tmp_path / "copy", lake.runner.instance) as copy:
        assert copy.contents() == contents
        copy.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(2))))
        copy.maintain(expire_days=0)
        assert copy.column("SELECT revision_id FROM mediawiki_history") == [2]
    assert {path: path.read_bytes() for path in lake.home.glob("warehouse/**/*.*")} == files


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("newer", "has format 5.*Upgrade"),
        ("no catalog", r"catalog\.db is gone"),
        ("copy", "a copy would"),
    ],
)
def test_a_lake_that_opening_would_harm_is_refused(lake, tmp_path, change, message):
    lake.house.open(public_tables()[0])
    home, checkpoint = lake.home, lake.home / "lake.json"
    if change == "newer":
        checkpoint.write_text(checkpoint.read_text().replace('"format":4', '"format":5'))
    elif change == "no catalog":
        (home / "catalog.db").unlink()
    else:
        home = shutil.copytree(home, tmp_path / "copy")
        write(home / "wikiedits.toml", f'warehouse = "{lake.home}/warehouse"')
    with open_test_lake(home) as again, pytest.raises(UserError, match=message):
        again.contents()
