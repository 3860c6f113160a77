"""A table that derives from history is one folder, and nothing else."""

import io

import pytest

from tests.support.dumps import event, tsv, write
from wikiedits_assets import tables
from wikiedits_assets.query.status import print_status
from wikiedits_assets.query.views import views
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.versions import code_version

DECLARATION = """
from pathlib import Path

from wikiedits_assets.lakehouse.schema import BIGINT, STRING, Column, Table
from wikiedits_assets.tables.history.derived import derived_from_history

PAGE_EDITS = Table(
    "wmf.page_edits",
    "Edits by page.",
    wiki_column="wiki_db",
    has_snapshots=True,
    key=("page_id",),
    columns=(
        Column("wiki_db", STRING, "The wiki."),
        Column("snapshot", STRING, "The month of the dump."),
        Column("page_id", BIGINT, "The page."),
        Column("edits", BIGINT, "Its edits."),
    ),
)
DECLARATION = derived_from_history(PAGE_EDITS, Path(__file__).with_name("page_edits.sql"))
"""
QUERY = """SELECT $wiki AS wiki_db, $snapshot AS snapshot, page_id, count(*) AS edits
    FROM $history GROUP BY page_id"""


@pytest.fixture
def add_the_folder(tmp_path, monkeypatch):
    def restart():
        declarations.cache_clear()
        views.cache_clear()
        code_version.cache_clear()

    def add():
        files = {"__init__.py": "", "declaration.py": DECLARATION, "page_edits.sql": QUERY}
        for name, text in files.items():
            write(tmp_path / "tables/page_edits" / name, text)
        monkeypatch.setattr(tables, "__path__", [*tables.__path__, str(tmp_path / "tables")])
        restart()

    yield add
    restart()


def test_it_is_built_shown_maintained_and_dropped(lake, tmp_path, add_the_folder):
    lake.load(
        stored := write(tmp_path / "2026-06.sewiki.all-time.tsv", tsv(event(wiki_db="sewiki")))
    )
    stored.unlink()
    add_the_folder()
    lake.load(write(tmp_path / "2026-07.nnwiki.all-time.tsv", tsv(event(1), event(2))))
    latest = "SELECT wiki_db, edits FROM wmf.page_edits_latest ORDER BY 1"
    assert lake.rows(latest) == [("nnwiki", 2)]
    assert lake.check("page_edits", "unique_key").passed

    lake.maintain()  # Fills it for what was stored before, with no dump.
    assert lake.rows(latest) == [("nnwiki", 2), ("sewiki", 1)]
    print_status(lake.house, status := io.StringIO())
    assert status.getvalue().count("page_edits") == 2
    assert lake.materialize(["page_edits"], "2026-06|sewiki").success
    lake.runner.drop("sewiki")
    assert lake.rows(latest) == [("nnwiki", 2)]
