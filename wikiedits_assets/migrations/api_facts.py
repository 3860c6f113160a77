"""Format 1 kept what a wiki's API had said in loose files. This moves it into tables."""

import pyarrow as pa

from wikiedits_assets.inputs.staged.api_tables import ACCOUNTS, REVISION_TAGS
from wikiedits_assets.inputs.staged.log import LOG
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS
from wikiedits_assets.inputs.staged.upserts import upsert
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BIGINT, INT, STRINGS, TIMESTAMP
from wikiedits_assets.mediawiki.logs.items import LOG_ITEMS
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.tables.namespaces.table import NAMESPACES

_FILES = {
    "content_namespaces": {"namespace_id": INT},
    "memberships": {
        "user_id": BIGINT,
        "registered": TIMESTAMP,
        "since": TIMESTAMP,
        "groups": STRINGS,
    },
    "tagged": {"revision_id": BIGINT, "tags": STRINGS},
}
_EDITORS = """$memberships JOIN (
    SELECT user_id, max_by(user_text, revision_id) AS user_text FROM $revisions GROUP BY user_id
) USING (user_id)"""
_QUERIES = {
    REVISION_TAGS: "SELECT revision_id, tags AS revision_tags, NULL AS revision_dt FROM $tagged",
    ACCOUNTS: f"""SELECT user_id, user_text, registered AS registration_dt,
        max_by(groups, since) AS user_groups FROM {_EDITORS} GROUP BY ALL""",
    LOG: f"""SELECT -row_number() OVER () AS log_id, since AS log_dt, user_text AS name,
        'altergroups' AS event_type, groups AS groups_after,
        lag(groups) OVER (PARTITION BY user_id ORDER BY since) AS groups_before
        FROM {_EDITORS} QUALIFY groups_before IS NOT NULL UNION ALL BY NAME FROM $no_items""",
    NAMESPACES: """SELECT namespace_id, bool_or(is_listed) AS namespace_is_content,
        NULL AS namespace_name, NULL AS namespace_canonical_name, NULL AS namespace_aliases
        FROM (SELECT *, true AS is_listed FROM $content_namespaces UNION SELECT 0, false)
        GROUP BY namespace_id""",
}


def migrate_facts(lake: Lakehouse, wiki: str) -> None:
    """After the wiki's staged XML has moved, which has its editors' names."""
    files = lake.storage.files_in(f"{lake.storage.warehouse}/staged/facts/{wiki}")
    if not (finished := [path for path in files if path.endswith("/done")]):
        return
    folder = max(finished, key=lambda path: files[path].mtime_ns).removesuffix("done")
    with connect(lake.settings, lake.scratch) as connection:
        sql = Session(connection)
        given = {
            name: sql.read_parquet(
                pa.schema(columns), [p for p in files if p.startswith(folder + name)]
            )
            for name, columns in _FILES.items()
        }
        given["revisions"] = sql.read_parquet(REVISIONS, lake.open(XML_REVISIONS).paths((wiki,)))
        given["no_items"] = sql.read_parquet(LOG_ITEMS, [])
        for table, query in _QUERIES.items():
            if not (draft := Draft(lake.open(table), (wiki,))).checkpoint:
                upsert(sql, draft, sql.materialize(query, **given))
                draft.checkpoint = "{}"
                draft.commit()
