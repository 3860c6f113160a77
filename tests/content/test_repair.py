"""content_current needs no memory of earlier runs."""

import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import dagster as dg
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from resources.errors import UserError
from tests.support.dumps import HIDDEN_TEXT, page, revision, write, xml
from tests.support.lake import open_test_lake
from wikiedits_assets.defs.sensors.schedules import daily_content
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.tables.content_current import merge
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY

WIKI = "my_wiki"
GARBLED = "MAP {'main': struct_update(revision_content_slots['main'], content_body := 'garbled')}"
DAMAGE = {
    "lose": "FROM $t WHERE page_id % 2 = 0",
    "double": "FROM $t UNION ALL FROM $t",
    "stray": "FROM $t UNION ALL SELECT * "
    "REPLACE (page_id + 1000 AS page_id, revision_id + 1000 AS revision_id) FROM $t",
    "retitle": "SELECT * REPLACE ('Wrong' AS page_title, NULL AS revision_comment) FROM $t",
    "garble": f"SELECT * REPLACE ({GARBLED} AS revision_content_slots) FROM $t",
}


def refresh(lake, deep=False):
    build_from_upstream(lake.pipeline, "content_current", (WIKI,), deep=deep)


def damage(lake, table, how):
    draft = Draft(lake.house.open(table), (WIKI,))
    rows = lake.session.read_parquet(table.schema, draft.paths)
    draft.replace_all(lake.session.write(table, DAMAGE[how], lake.house.new_folder(), t=rows))
    draft.commit()


class Wiki:
    """Just enough of MediaWiki to change in every way that a dump can show."""

    def __init__(self):
        self.revisions = {1: {"page": 0, "year": 2020, "hidden": False}}
        self.titles, self.deleted = {}, set()

    def change(self, kind, page_id):
        own = [number for number, r in self.revisions.items() if r["page"] == page_id]
        if kind in ("edit", "import"):
            year = 2020 if kind == "edit" else 2010
            self.revisions[len(self.revisions) + 1] = {
                "page": page_id,
                "year": year,
                "hidden": False,
            }
        elif kind == "move":
            self.titles[page_id] = f"{self.titles.get(page_id, page_id)}+"
        elif kind == "delete or restore":
            self.deleted ^= {page_id}
        elif kind == "hide or show" and own:
            self.revisions[own[-1]]["hidden"] ^= True
        elif kind == "merge histories":
            for number in own[:-1]:
                self.revisions[number]["page"] = page_id % 4 + 1

    def dump(self):
        return xml(
            *(
                page(
                    r["page"],
                    revision(
                        number,
                        f"text {number}",
                        f"{r['year']}-01-01T00:00:00Z",
                        inner=HIDDEN_TEXT if r["hidden"] else None,
                    ),
                    title=self.titles.get(r["page"]),
                )
                for number, r in self.revisions.items()
                if r["page"] not in self.deleted
            )
        )

    def pages(self):
        by_age = sorted(self.revisions.items(), key=lambda item: (item[1]["year"], item[0]))
        newest = {
            r["page"]: (
                r["page"],
                self.titles.get(r["page"], f"Page_{r['page']}"),
                number,
                None if r["hidden"] else f"text {number}",
            )
            for number, r in by_age
            if r["page"] not in self.deleted
        }
        return sorted(newest.values())


KINDS = ["edit", "edit", "import", "move", "delete or restore", "hide or show", "merge histories"]
ROUND = st.tuples(
    st.lists(st.tuples(st.sampled_from(KINDS), st.integers(1, 4)), min_size=2, max_size=8),
    st.booleans(),
    st.sampled_from([None, *DAMAGE]),
)


@settings(max_examples=8, phases=[Phase.generate])  # Shrinking would take many minutes.
@given(st.lists(ROUND, min_size=2, max_size=4))
@pytest.mark.deployment
def test_one_deep_merge_equals_a_rebuild_from_scratch(tmp_path, rounds):
    folder, wiki = Path(tempfile.mkdtemp(dir=tmp_path)), Wiki()
    with open_test_lake(folder / "lake") as lake:
        for day, (changes, is_run, how) in enumerate(rounds):
            for change in changes:
                wiki.change(*change)
            dump = write(folder / f"{day}.xml", wiki.dump())
            lake.merge_history_only(dump, datetime(2021, 1, 1) + timedelta(day))
            if is_run or day == 0:
                refresh(lake)
            if how:
                damage(lake, CONTENT_CURRENT, how)
        refresh(lake, deep=True)
        repaired = lake.rows("FROM mediawiki_content_current_v1 ORDER BY page_id")
        assert (
            lake.rows("SELECT page_id, page_title, revision_id, text FROM pages ORDER BY 1")
            == wiki.pages()
        )
        lake.house.catalog.drop_table(CONTENT_CURRENT.name)
        refresh(lake)
        assert lake.rows("FROM mediawiki_content_current_v1 ORDER BY page_id") == repaired
    shutil.rmtree(folder)


@pytest.fixture
def loaded(lake, tmp_path):
    content = xml(page(1, revision(1, "one"), revision(2, "two")), page(2, revision(3, "three")))
    lake.load(write(tmp_path / "dump.xml", content), scope="complete")
    return lake


def test_the_daily_run_repairs_both_tables_and_sundays_the_current_text_too(loaded):
    def run_scheduled(day):
        context = dg.build_schedule_context(
            loaded.runner.instance, datetime(2026, 8, day, 4), resources={"lake": loaded.house}
        )
        (request,) = daily_content(context)
        loaded.run("content", request.partition_key, **request.run_config["ops"])
        return loaded.rows("SELECT page_title, text FROM pages ORDER BY 1")

    for how in DAMAGE:
        damage(loaded, CONTENT_CURRENT, how)
    for how in ("stray", "double"):
        damage(loaded, CONTENT_HISTORY, how)
    assert [title for title, _ in run_scheduled(day=1)] == ["Page_1", "Page_2"]
    assert run_scheduled(day=2) == [("Page_1", "two"), ("Page_2", "three")]
    assert loaded.value("SELECT count(*) FROM mediawiki_content_history_v1") == 3

    damage(loaded, CONTENT_HISTORY, "garble")
    loaded.load(loaded.home.parent / "dump.xml", scope="complete")
    assert loaded.column("SELECT text FROM pages ORDER BY page_id") == ["two", "three"]


@pytest.mark.parametrize(
    ("check", "how", "right", "wrong"),
    [
        ("one_row_per_page", "double", "_pos) > 1", "_pos) < 0"),
        ("newest_revision", "lose", "revision_dt DESC", "revision_dt ASC"),
        ("same_pages_as_history", "stray", "FULL JOIN", "LEFT JOIN"),
        ("same_pages_as_history", "lose", "FULL JOIN", "RIGHT JOIN"),
    ],
)
def test_a_mistake_in_the_merge_is_never_published(loaded, monkeypatch, check, how, right, wrong):
    damage(loaded, CONTENT_CURRENT, how)
    before = loaded.state()
    monkeypatch.setattr(
        merge, "sql_beside", lambda module, name: sql_beside(module, name).replace(right, wrong)
    )
    with pytest.raises(UserError, match="was left as it was"):
        loaded.run("content", WIKI)
    assert not loaded.check("content_current", check).passed
    assert loaded.state() == before


def test_a_move_between_titles_that_duckdb_hashes_alike_arrives(lake, tmp_path):
    for title in ("Route_12_(line_0)", "Route_19_(line_7)"):
        dump = write(tmp_path / "dump.xml", xml(page(1, revision(1), title=title)))
        lake.merge_history_only(dump, datetime(2020, 2, 1))
        refresh(lake)
        assert lake.column("SELECT page_title FROM pages") == [title]
