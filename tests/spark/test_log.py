import pytest

from tests.history.test_events import TITLES
from tests.support.dumps import write, xml
from tests.support.logs import item


@pytest.mark.deployment
def test_spark_makes_the_same_history_from_a_log_as_duckdb(on_spark, lake, tmp_path):
    pages, moves, titles = TITLES["edited, moved and protected within a second"]
    rights = item(3, "rights", "User:User 1", "\nsysop")
    blocks = [
        item(n, "block", "User:User 1", "1 minute", at="2020-01-01T00:04:00Z") for n in (4, 5)
    ]
    files = (
        write(tmp_path / "pages.xml", xml(*pages)),
        write(tmp_path / "log.xml", xml(*moves, rights, *blocks)),
    )
    every_row = (
        "FROM mediawiki_history ORDER BY event_timestamp, revision_id, event_log_id, event_entity"
    )
    lake.load(*files)
    with on_spark(tmp_path / "spark") as other:
        other.load(*files)
        assert other.rows(every_row) == lake.rows(every_row)
        query = """SELECT page_title_historical FROM mediawiki_history
            WHERE event_entity = 'revision' ORDER BY revision_id"""
        assert "".join(other.column(query)) == titles
