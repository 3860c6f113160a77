from datetime import datetime

import pytest

from tests.authorship.pond import POND
from tests.support.dumps import page, revision, write, xml
from wikiedits_assets.ingest.building.derived import build_from_upstream
from wikiedits_assets.ingest.pipeline import Pipeline
from wikiedits_assets.inputs.wiki_options import changing_options

ROWS = "FROM revision_changes ORDER BY revision_id"


@pytest.mark.deployment
def test_spark_builds_and_refreshes_the_same_changes_as_duckdb(on_spark, tmp_path):
    dumps = xml(*POND), xml(*POND[:2], page(4, revision(20, "A newt.")))
    with on_spark(tmp_path / "lake") as lake, lake.spark() as spark:
        with changing_options(lake.house, "my_wiki") as options:
            options.changes = True
        results = []
        pipeline = Pipeline(lake.house, spark, lake.session, results)
        for day, dump in enumerate(dumps, start=1):
            lake.merge_history_only(write(tmp_path / "dump.xml", dump), datetime(2021, 1, day))
            build_from_upstream(pipeline, "revision_changes", ("my_wiki",))
        assert [result.report["pages"] for result in results] == [3, 2]
        by_spark = lake.rows(ROWS)
        build_from_upstream(lake.pipeline, "revision_changes", ("my_wiki",), deep=True)
        assert (len(by_spark), by_spark) == (10, lake.rows(ROWS))
