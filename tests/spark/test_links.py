from datetime import datetime

import pytest

from tests.links.test_link_history import history
from tests.support.dumps import write, xml
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.wiki_options import changing_options

ROWS = "FROM link_history ORDER BY ALL"


@pytest.mark.deployment
def test_spark_builds_and_refreshes_the_same_links_as_duckdb(on_spark, tmp_path):
    same = [history(n, "[[a]] {{b}}") for n in range(3, 9)]
    dumps = (
        xml(history(1, "[[a]] [[b]]"), history(2, "[[c]]", "[[d]]"), *same),
        xml(history(1, "[[a]] [[b]]", "[[b]] http://c.example"), *same),
    )
    with on_spark(tmp_path / "lake") as lake, lake.spark() as spark:
        with changing_options(lake.house, "my_wiki") as options:
            options.links = True
        results = []
        pipeline = Pipeline(lake.house, spark, lake.session, results)
        for day, dump in enumerate(dumps, start=1):
            lake.merge_history_only(write(tmp_path / "dump.xml", dump), datetime(2021, 1, day))
            build_from_upstream(pipeline, "link_history", ("my_wiki",))
        assert [result.report["pages"] for result in results] == [8, 2]
        by_spark = lake.rows(ROWS)
        build_from_upstream(lake.pipeline, "link_history", ("my_wiki",), deep=True)
        assert (len(by_spark), by_spark) == (15, lake.rows(ROWS))
