import re
from datetime import datetime

import pytest

from resources.errors import UserError
from tests.content.test_repair import damage
from tests.support.dumps import HIDDEN_TEXT, event, page, revision, tsv, write, xml
from tests.support.lake import PROJECT
from wikiedits_assets.defs.assets.content import Route
from wikiedits_assets.tables.content_current.table import CONTENT_CURRENT
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY


@pytest.mark.deployment
def test_the_engines_take_turns_also_with_delete_files_and_the_changelog(
    on_spark, tmp_path, caplog
):
    home, days = tmp_path / "shared", iter(range(1, 28))
    caplog.set_level("INFO", "wikiedits")
    texts = {number: [f"text {number}"] for number in range(1, 6)}

    def dump():
        pages = (
            page(
                n,
                *(
                    revision(n + 6 * i, t or "", inner=None if t else HIDDEN_TEXT)
                    for i, t in enumerate(ts)
                ),
            )
            for n, ts in texts.items()
        )
        return write(tmp_path / "dump.xml", xml(*pages))

    def load(lake):
        lake.load(dump(), scope="complete", as_of=datetime(2020, 2, next(days)))
        assert_current(lake)

    def merge_only_history(lake, sql=None):
        lake.merge_history_only(dump(), datetime(2020, 2, next(days)), sql)

    def assert_current(lake):
        expected = [(number, versions[-1]) for number, versions in texts.items()]
        assert lake.rows("SELECT page_id, text FROM pages ORDER BY 1") == expected
        assert lake.house.open(CONTENT_CURRENT).row_count() == len(expected)
        assert list(lake.house.open(CONTENT_CURRENT).iceberg.refs()) == ["main"]

    def changelog_counts(lake):
        lake.run("content_changelog", "my_wiki", content_current=Route(by_changelog=True))
        assert_current(lake)
        return [
            lake.metadata("content_current")[kind] for kind in ("inserts", "updates", "deletes")
        ]

    with on_spark(home, engine="'duckdb'") as lake:
        load(lake)
    with on_spark(home) as lake:
        assert changelog_counts(lake) == [0, 0, 0]
        assert "no known start" in caplog.text
        caplog.clear()
        texts[1].append("edited")
        merge_only_history(lake)  # A missed run.
        del texts[2]
        texts[6] = ["new"]
        merge_only_history(lake)
        assert changelog_counts(lake) == [1, 1, 1]
        assert "every page is compared" not in caplog.text
        run_the_changelog_page(lake)
        with pytest.raises(UserError, match="line 2: page_id is 'x'"):
            lake.load(write(tmp_path / "2026-07.nnwiki.2020.tsv", tsv(event(), event(page_id="x"))))

        texts[3].append("edited")
        merge_only_history(lake)
        history = lake.house.open(CONTENT_HISTORY).iceberg
        history.maintenance.expire_snapshots().older_than(datetime(2100, 1, 1)).commit()
        damage(lake, CONTENT_CURRENT, "double")
        assert changelog_counts(lake) == [0, 1, 5]
        assert "no known start" in caplog.text

    with on_spark(home, merge_on_read="true") as lake:
        texts[4] = [None]
        del texts[5]
        with lake.spark() as sql:
            merge_only_history(lake, sql)
        assert changelog_counts(lake) == [0, 1, 1]
        assert all(
            any(path.deletes for path in lake.house.open(table).paths())
            for table in (CONTENT_HISTORY, CONTENT_CURRENT)
        )
    with on_spark(home, engine="'duckdb'") as lake:
        texts[3] = ["text 3"]
        del texts[1]
        load(lake)
    with on_spark(home) as lake, lake.spark() as sql:
        for table in (CONTENT_HISTORY, CONTENT_CURRENT):
            query = (
                "SELECT revision_id, revision_content_slots['main'].content_body FROM {} ORDER BY 1"
            )
            theirs = sql.spark.sql(query.format(f"wikiedits.{table.name}")).collect()
            assert list(map(tuple, theirs)) == lake.rows(query.format(table.name))


def run_the_changelog_page(lake):
    """docs/changelog-view.md keeps a table of revision counts by page."""
    code = "\n".join(
        re.findall(
            r"```python\n(.*?)```", (PROJECT / "docs/changelog-view.md").read_text(), re.DOTALL
        )
    )
    with lake.spark() as sql:
        names = {"spark": sql.spark}
        exec(code, names)
        history = lake.house.open(CONTENT_HISTORY).iceberg
        sql.spark.sql(f"DELETE FROM {names['TARGET']}")
        names["recount"](first := history.snapshots()[0].snapshot_id)
        names["remember"](first)
        for _ in range(2):
            names["catch_up"]()
            counts = sql.spark.sql(
                f"SELECT page_id, revisions FROM {names['TARGET']} ORDER BY 1"
            ).collect()
            assert list(map(tuple, counts)) == lake.rows(
                "SELECT page_id, count(*) FROM mediawiki_content_history_v1 GROUP BY 1 ORDER BY 1"
            )
