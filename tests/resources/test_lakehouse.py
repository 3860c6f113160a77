import os
from dataclasses import replace
from itertools import pairwise

import pytest

from resources.errors import UserError
from tests.support.dumps import page, revision, write, xml
from tests.support.lake import open_test_lake
from wikiedits_assets.lakehouse.audit import Check, Finding, write_audit_publish
from wikiedits_assets.lakehouse.draft import CommitConflictError, Draft
from wikiedits_assets.lakehouse.iceberg import manifests
from wikiedits_assets.lakehouse.schema import BIGINT, STRING, STRINGS, Column, Table
from wikiedits_assets.lakehouse.scratch import folders_in_use, scratch_folder

NUMBERS = Table(
    "wmf.numbers",
    "Numbers.",
    (Column("wiki", STRING, "A wiki."), Column("number", BIGINT, "A number.")),
    wiki_column="wiki",
)


def draft(lake, wiki, number):
    draft = Draft(lake.house.open(NUMBERS), (wiki,))
    query = "SELECT $wiki AS wiki, $number AS number"
    folder = lake.house.new_folder()
    draft.replace_all(lake.session.write(NUMBERS, query, folder, wiki=wiki, number=number))
    draft.checkpoint = str(number)
    return draft


def numbers(lake):
    """As any other Iceberg reader sees them."""
    rows = lake.house.open(NUMBERS).iceberg.scan().to_arrow().to_pylist()
    return sorted((row["wiki"], row["number"]) for row in rows)


def test_writers_of_different_wikis_both_land_once(lake):
    first, second = draft(lake, "a", 1), draft(lake, "b", 2)
    first.commit()
    second.commit()
    assert numbers(lake) == [("a", 1), ("b", 2)]
    assert lake.house.open(NUMBERS).checkpoints() == {("a",): "1", ("b",): "2"}


@pytest.mark.parametrize("starts_empty", [True, False])
def test_another_writer_of_the_same_wiki_is_detected(lake, starts_empty):
    if not starts_empty:
        draft(lake, "a", 0).commit()
    winner, loser = draft(lake, "a", 1), draft(lake, "a", 2)
    winner.commit()
    with pytest.raises(CommitConflictError):
        loser.commit()
    assert numbers(lake) == [("a", 1)]
    assert lake.house.open(NUMBERS).checkpoints() == {("a",): "1"}


@pytest.mark.parametrize("winner_changes_rows", [True, False])
def test_a_checkpoint_alone_never_overwrites_a_newer_one(lake, winner_changes_rows):
    draft(lake, "a", 0).commit()
    loser = Draft(lake.house.open(NUMBERS), ("a",))
    winner = draft(lake, "a", 1) if winner_changes_rows else Draft(lake.house.open(NUMBERS), ("a",))
    winner.checkpoint, loser.checkpoint = "newer", "stale"
    winner.commit()
    with pytest.raises(CommitConflictError):
        loser.commit()
    assert lake.house.open(NUMBERS).checkpoints() == {("a",): "newer"}


def test_rows_drafted_before_a_newer_checkpoint_lose_to_it(lake):
    draft(lake, "a", 0).commit()
    loser, winner = draft(lake, "a", 1), Draft(lake.house.open(NUMBERS), ("a",))
    winner.checkpoint = "newer"
    winner.commit()
    with pytest.raises(CommitConflictError):
        loser.commit()


def test_one_wikis_files_are_found_among_many(lake, monkeypatch):
    monkeypatch.setattr(manifests, "ENTRIES_PER_MANIFEST", 4)
    wikis = {f"wiki{number * 7 % 20}": number for number in range(30)}  # Ten are written twice.
    for number in range(30):
        draft(lake, f"wiki{number * 7 % 20}", number).commit()
    stored = lake.house.open(NUMBERS)
    assert numbers(lake) == sorted(wikis.items())
    assert [len(stored.paths((wiki,))) for wiki in wikis] == [1] * 20
    listed = stored.iceberg.current_snapshot().manifests(stored.iceberg.io)
    bounds = sorted((m.partitions[0].lower_bound, m.partitions[0].upper_bound) for m in listed)
    assert len(bounds) >= 5
    assert all(before[1] <= after[0] for before, after in pairwise(bounds))


def test_a_new_column_reads_as_null_in_old_rows(lake):
    draft(lake, "a", 1).commit()
    wiki, number = NUMBERS.columns
    wider = replace(NUMBERS, columns=(wiki, Column("tags", STRINGS, "Tags."), number))

    def rows():
        files = lake.session.read_parquet(wider.schema, lake.house.open(wider).paths())
        return lake.session.rows("FROM $files ORDER BY 1", files=files)

    assert rows() == [("a", None, 1)]
    new = Draft(lake.house.open(wider), ("b",))
    query = "SELECT 'b' AS wiki, ['x'] AS tags, 2 AS number"
    new.added = lake.session.write(wider, query, lake.house.scratch)
    new.commit()
    assert rows() == [("a", None, 1), ("b", ["x"], 2)]
    theirs = lake.house.open(wider).iceberg.scan().to_arrow().sort_by("wiki")
    assert theirs["tags"].to_pylist() == [None, ["x"]]


def test_the_loser_recomputes(lake):
    attempts = []

    def prepare():
        attempts.append(draft(lake, "a", len(attempts) + 10))
        if len(attempts) == 1:
            draft(lake, "a", 1).commit()
        return attempts[-1]

    write_audit_publish(prepare, lambda _: [])
    assert numbers(lake) == [("a", 11)]


@pytest.mark.parametrize(("blocking", "published"), [(True, 1), (False, 2)])
def test_only_a_blocking_check_keeps_the_previous_state(lake, blocking, published):
    draft(lake, "a", 1).commit()
    finding = Finding(Check("odd", "Odd.", blocking), "It is odd")
    write_audit_publish(lambda: draft(lake, "a", 2), lambda _: [finding])
    assert numbers(lake) == [("a", published)]


def test_every_file_is_on_disk_before_the_catalog_names_it(lake, tmp_path, monkeypatch):
    synced, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino) or fsync(file))
    lake.load(write(tmp_path / "dump.xml", xml(page(1, revision(1)))))
    files = list(lake.home.glob("warehouse/**/*.*"))
    assert {path.suffix for path in files} == {".json", ".avro", ".parquet"}
    assert [path for path in files if path.stat().st_ino not in synced] == []


def test_columns_renamed_by_another_engine_are_refused(lake):
    with lake.house.open_for_writing(NUMBERS).iceberg.update_schema() as update:
        update.rename_column("number", "old")
    with pytest.raises(UserError, match="changed the columns"):
        lake.house.open(NUMBERS).files()


def test_a_lake_may_lie_in_a_folder_with_any_name(tmp_path):
    with open_test_lake(tmp_path / "it's [a] 100%25 *lake? #1 ø=x") as lake:
        draft(lake, "a", 1).commit()
        rows = lake.session.read_parquet(NUMBERS.schema, lake.house.open(NUMBERS).paths())
        assert lake.session.rows("FROM $rows", rows=rows) == numbers(lake) == [("a", 1)]
    assert len(list(tmp_path.iterdir())) == 1


def test_only_abandoned_scratch_folders_are_removed(tmp_path):
    with scratch_folder(tmp_path, "live") as live:
        (abandoned := live.with_name("abandoned")).mkdir()
        assert folders_in_use(tmp_path) == {"live"}
        with scratch_folder(tmp_path):
            assert live.exists()
            assert not abandoned.exists()
