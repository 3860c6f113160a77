import pytest

from tests.editors.test_who_is_who import GUESSED, KINDS_WITH_NO_ID, contributor
from tests.support.cluster import assert_same_tables
from tests.support.dumps import page, revision, write, xml


@pytest.mark.deployment
def test_spark_counts_imported_and_listed_editors_as_duckdb_does(on_spark, lake, tmp_path):
    users = [*map(contributor, KINDS_WITH_NO_ID)]
    users += [contributor(name, n) for n, name in enumerate(GUESSED, 1)]
    revisions = (revision(n, user=user) for n, user in enumerate(users, 1))
    dump = write(tmp_path / "dump.xml", xml(page(1, *revisions)))
    with on_spark(tmp_path / "spark") as other:
        for each in (lake, other):
            each.load(dump)
            each.runner.list_editors("my_wiki", ["BOTijo", "D'Arcy -- $wiki"], ["Talbot", "Wikia"])
        tables = ("mediawiki_history", "edit_hourly", "editor_month", "wikistats_monthly")
        assert_same_tables(lake, other, *tables, "page_totals", "editor_totals")
