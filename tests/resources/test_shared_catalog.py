"""Our tables beside another engine, which PyIceberg plays."""

import json
import shutil
from datetime import timedelta
from functools import partial
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table.statistics import StatisticsFile

from resources.errors import UserError
from tests.resources.test_lakehouse import NUMBERS, draft, numbers
from tests.support.dumps import page, revision, write, xml
from tests.support.lake import open_test_lake
from wikiedits_assets.ingest.drop import drop
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS, staged_in
from wikiedits_assets.lakehouse import draft as drafts
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.iceberg import snapshots
from wikiedits_assets.lakehouse.iceberg.expiry import expire
from wikiedits_assets.lakehouse.iceberg.snapshots import replaced_before
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.times import utc_now

# PyIceberg's writer ignores the size of row groups, which the tables set for Spark.
pytestmark = pytest.mark.filterwarnings("ignore:Parquet writer option")


@pytest.fixture
def theirs(lake):
    """Opens the table, which has one row, through a catalog object of its own."""
    draft(lake, "a", 1).commit()
    with SqlCatalog("wikiedits", uri=f"sqlite:///{lake.home}/catalog.db") as catalog:
        yield partial(catalog.load_table, NUMBERS.name)


def row(wiki, number):
    return pa.table({"wiki": [wiki], "number": [number]})


def name_current(table, kind, name):
    refs = table.manage_snapshots()
    getattr(refs, f"create_{kind}")(table.current_snapshot().snapshot_id, name).commit()


def just_before_our_commit(monkeypatch, action):
    pending, commit = [action], drafts.commit

    def late_commit(*arguments):
        while pending:
            pending.pop()()
        commit(*arguments)

    monkeypatch.setattr(drafts, "commit", late_commit)


def expire_all(lake, choose=None):
    soon = utc_now() + timedelta(minutes=1)
    return expire(lake.house, NUMBERS, choose or partial(replaced_before, soon), soon)


def numbers_at(table, snapshot_id):
    return sorted(table.scan(snapshot_id=snapshot_id).to_arrow()["number"].to_pylist())


def test_a_commit_on_a_branch_only_delays_ours(lake, theirs, monkeypatch):
    name_current(theirs(), "branch", "audit")
    just_before_our_commit(monkeypatch, lambda: theirs().append(row("x", 9), branch="audit"))
    draft(lake, "b", 2).commit()
    assert numbers(lake) == [("a", 1), ("b", 2)]
    assert numbers_at(theirs(), theirs().refs()["audit"].snapshot_id) == [1, 9]


@pytest.mark.parametrize(
    ("change", "undo", "spec"),
    [
        (("remove_field", "wiki"), ("add_identity", "wiki"), "nothing"),
        (("add_identity", "number"), ("remove_field", "number"), "wiki, number"),
    ],
)
def test_other_partition_fields_are_refused_until_undone(
    lake, theirs, monkeypatch, change, undo, spec
):
    def alter(method, column):
        with theirs().update_spec() as update:
            getattr(update, method)(column)

    just_before_our_commit(monkeypatch, partial(alter, *change))
    with pytest.raises(UserError, match=f"partitioned wmf.numbers by {spec}, and wikiedits needs"):
        draft(lake, "b", 2).commit()
    theirs().append(row("c", 3))
    alter(*undo)
    with pytest.raises(UserError, match=f"while it was partitioned by {spec}. Rewrite"):
        lake.house.open(NUMBERS).paths(("a",))
    theirs().delete("wiki = 'c'")
    draft(lake, "b", 2).commit()
    assert numbers(lake) == [("a", 1), ("b", 2)]
    assert lake.house.open(NUMBERS).row_count(("a",)) == 1


def test_expiry_spares_tags_branches_and_their_statistics(lake, theirs):
    def add_statistics(name):
        (path := Path(theirs().location(), "metadata", name)).write_text("PFA1")
        sizes = {"file_size_in_bytes": 4, "file_footer_size_in_bytes": 4, "blob_metadata": []}
        current = theirs().current_snapshot().snapshot_id
        file = StatisticsFile(snapshot_id=current, statistics_path=str(path), **sizes)
        theirs().update_statistics().set_statistics(file).commit()
        return path

    name_current(theirs(), "tag", "paper")
    tagged = add_statistics("tagged.stats")
    draft(lake, "a", 2).commit()
    name_current(theirs(), "branch", "audit")
    for number in (3, 4):
        theirs().overwrite(row("a", number), branch="audit")
    draft(lake, "a", 5).commit()
    expired, (replaced,) = add_statistics("expired.stats"), lake.house.open(NUMBERS).paths()
    draft(lake, "a", 6).commit()
    current = add_statistics("current.stats")

    assert {replaced.location, str(expired)} < expire_all(lake).keys()
    assert (tagged.exists(), expired.exists(), current.exists()) == (True, False, True)
    left = [numbers_at(theirs(), snapshot.snapshot_id) for snapshot in theirs().snapshots()]
    assert list(filter(None, left)) == [[1], [2], [3], [4], [6]]


def test_a_tag_that_is_made_during_expiry_stays(lake, theirs):
    first = theirs().current_snapshot().snapshot_id
    draft(lake, "a", 2).commit()

    def choose(_):
        theirs().manage_snapshots().create_tag(first, "paper").commit()
        return {first}

    assert expire_all(lake, choose) == {}
    assert numbers_at(theirs(), theirs().refs()["paper"].snapshot_id) == [1]


def test_a_snapshot_ages_from_the_next_commit_on_main(lake, theirs):
    first = theirs().current_snapshot().snapshot_id
    name_current(theirs(), "branch", "gone")
    theirs().append(row("x", 9), branch="gone")
    theirs().manage_snapshots().remove_branch("gone").commit()
    between = utc_now()
    draft(lake, "a", 2).commit()
    assert len(ids := replaced_before(between, theirs().metadata)) == 1
    assert first not in ids


def test_commits_remove_only_old_snapshots_that_keep_no_file(lake, theirs, monkeypatch):
    monkeypatch.setattr(snapshots, "SNAPSHOTS_KEPT", 4)
    draft(lake, "a", 2).commit()
    for number in range(3, 12):
        draft(lake, f"wiki{number}", number).commit()
        if number == 4:
            name_current(theirs(), "tag", "paper")
    left = [numbers_at(theirs(), snapshot.snapshot_id)[-1] for snapshot in theirs().snapshots()]
    assert left == [1, 4, 7, 8, 9, 10, 11]


@pytest.mark.deployment
def test_staged_rows_that_name_no_dump_are_refused_until_the_wiki_is_dropped(lake, tmp_path):
    lake.merge_history_only(dump := write(tmp_path / "dump.xml", xml(page(1, revision(1)))))
    rewritten = Draft(lake.house.open(XML_REVISIONS), ("my_wiki", "2020-01"))
    rows = lake.session.read_parquet(REVISIONS, rewritten.paths)
    rewritten.replace_all(lake.session.write(XML_REVISIONS, "FROM $r", tmp_path, r=rows))
    rewritten.checkpoint = json.dumps(staged_in(rewritten.checkpoint) | {"another": False})
    rewritten.commit()
    with pytest.raises(UserError, match="no longer say which dump they came from"):
        lake.load(dump)
    drop(lake.pipeline, "my_wiki", None, None, is_dry_run=False)
    lake.merge_history_only(dump)
    assert lake.value("SELECT count(*) FROM mediawiki_content_history_v1") == 1


@pytest.mark.deployment
def test_a_copied_lake_keeps_another_programs_table_where_it_lies(lake, tmp_path):
    draft(lake, "a", 1).commit()
    lake.house.catalog.create_namespace("team")
    place = str(tmp_path / "elsewhere")
    lake.house.catalog.create_table("team.t", row("x", 9).schema, place).append(row("x", 9))
    with open_test_lake(shutil.copytree(lake.home, tmp_path / "copy")) as copy:
        assert (copy.rows("FROM team.t"), numbers(copy)) == ([("x", 9)], [("a", 1)])
