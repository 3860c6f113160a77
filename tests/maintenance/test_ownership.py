"""A warehouse is only ever changed through the catalog that owns it."""

import shutil

import pytest

from resources.errors import UserError
from tests.support.dumps import event, tsv, write
from tests.support.lake import open_test_lake, wikiedits


@pytest.fixture
def filled(lake, tmp_path):
    lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(1))))
    return lake


def warehouse(lake):
    return {path: path.read_bytes() for path in lake.home.glob("warehouse/wmf/**/*.*")}


def assert_refused(home, instance, message):
    with open_test_lake(home, instance) as wrong:
        for command in (lambda: wrong.maintain(expire_days=0), wrong.contents):
            with pytest.raises(UserError, match=message):
                command()


@pytest.mark.parametrize("names_its_owner", [True, False])
def test_another_catalog_is_refused(filled, tmp_path, names_its_owner):
    before, other = warehouse(filled), tmp_path / "other"
    write(other / "wikiedits.toml", f'warehouse = "{filled.home}/warehouse"')
    owner = f"the catalog {filled.home}/catalog.db"
    if not names_its_owner:  # As in format 1.
        (filled.home / "warehouse/owner.json").unlink()
        owner = "another catalog"
    message = f"belongs to {owner}, not to {other}/catalog.db.*WIKIEDITS_CATALOG_URI"
    assert_refused(other, filled.runner.instance, message)
    assert warehouse(filled) == before
    with open_test_lake(filled.home) as again:
        assert again.value("SELECT count(*) FROM mediawiki_history") == 1
    assert (filled.home / "warehouse/owner.json").exists()


def test_an_emptied_catalog_is_refused(filled):
    before = warehouse(filled)
    write(filled.home / "catalog.db", b"")
    assert_refused(filled.home, filled.runner.instance, "no longer lists its tables.*Restore")
    assert warehouse(filled) == before


def test_a_catalog_from_an_older_backup_is_refused(filled, tmp_path):
    shutil.copy(filled.home / "catalog.db", tmp_path / "backup.db")
    filled.load(write(tmp_path / "2026-08.nnwiki.all-time.tsv", tsv(event(2))))
    before = warehouse(filled)
    shutil.copy(tmp_path / "backup.db", filled.home / "catalog.db")
    assert_refused(filled.home, filled.runner.instance, "older than its warehouse")
    assert warehouse(filled) == before


def test_two_catalogs_that_came_to_share_a_warehouse_keep_each_others_files(filled, tmp_path):
    """Format 1 allowed that."""
    other, folder = tmp_path / "other", filled.home / "warehouse"
    write(other / "wikiedits.toml", f'warehouse = "{folder}"')
    ours = folder.rename(tmp_path / "aside")
    with open_test_lake(other, filled.runner.instance) as second:
        second.load(write(tmp_path / "2026-07.sewiki.all-time.tsv", tsv(event(wiki_db="sewiki"))))
    shutil.copytree(ours, folder, dirs_exist_ok=True)
    for marker in [folder / "owner.json", *folder.glob("last-commit/*")]:
        marker.unlink()
    for home, wiki in [(other, "sewiki"), (filled.home, "nnwiki"), (other, "sewiki")]:
        with open_test_lake(home, filled.runner.instance) as lake:
            lake.maintain(expire_days=0)
            assert lake.column("SELECT wiki_db FROM mediawiki_history") == [wiki]


@pytest.mark.deployment
def test_the_demo_never_uses_the_users_warehouse_or_catalog(tmp_path, monkeypatch):
    monkeypatch.setenv("WIKIEDITS_WAREHOUSE", str(tmp_path / "own"))
    monkeypatch.setenv("WIKIEDITS_CATALOG_URI", "postgresql://127.0.0.1:9/lake")
    assert "Made_Island_eruption" in wikiedits(tmp_path / "lake", "demo")
    with open_test_lake(tmp_path / "lake-demo") as demo:
        assert demo.value("SELECT sum(edit_count) FROM edit_hourly_latest") == 20_000
    assert not (tmp_path / "own").exists()
