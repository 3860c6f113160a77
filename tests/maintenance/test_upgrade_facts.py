import re
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.building import load
from tests.support.dumps import page, revision, write, xml
from wikiedits_assets.ingest.building.history import build_history
from wikiedits_assets.inputs.discovery import LoadOptions
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.migrations.api_facts import migrate_facts

PROMOTED, REGISTERED = datetime(2020, 1, 1, 0, 2), datetime(2019, 1, 1)
FACTS = {
    "content_namespaces": {"namespace_id": [100]},
    "tagged": {"revision_id": [1, 3], "tags": [["visualeditor"], []]},
    "memberships": {
        "user_id": [1, 1],
        "registered": [REGISTERED] * 2,
        "since": [datetime.min, PROMOTED],
        "until": [PROMOTED, datetime.max],
        "groups": [["bot"], ["sysop"]],
    },
}


def test_format_1_keeps_what_its_api_taught(lake, tmp_path):
    dump = xml(page(1, revision(1), revision(3), title="Saga:A", namespace=100))
    dump = re.sub(b"<namespaces>.*</namespaces>", b"", dump)  # Format 1 had no table of them.
    load(lake.pipeline, [write(tmp_path / "dump.xml", dump)], LoadOptions())
    folder = write(lake.home / "warehouse/staged/facts/my_wiki/1/done", "").parent
    for name, columns in FACTS.items():
        pq.write_table(pa.table(columns), folder / f"{name}-00000.parquet")
    migrate_facts(lake.house, "my_wiki")
    build_history(lake.pipeline, None, Partition("my_wiki", "2020-01"))
    assert lake.rows(
        "SELECT event_user_groups_historical, event_user_registration_timestamp, revision_tags, "
        "page_namespace_is_content FROM mediawiki_history ORDER BY revision_id"
    ) == [(["bot"], REGISTERED, ["visualeditor"], True), (["sysop"], REGISTERED, [], True)]
