import pytest

from resources.errors import UserError

T = "wmf.edit_hourly"


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT sum(edit_count) FROM {T}_latest",
        f"SELECT sum(edit_count) FROM {T} WHERE snapshot = '2026-07' AND is_reverted",
        f"FROM {T} e WHERE ('2026-07' = e.snapshot)",
        f"FROM {T} WHERE snapshot IN ('2026-07')",
        f"FROM {T} WHERE snapshot = (SELECT max(snapshot) FROM {T})",
        f"SELECT snapshot, sum(edit_count) FROM {T} GROUP BY snapshot",
        f"SELECT snapshot, sum(edit_count) FROM {T} GROUP BY 1",
        f"SELECT snapshot AS s, sum(edit_count) FROM {T} GROUP BY s",
        f"SELECT snapshot, sum(edit_count) FROM {T} GROUP BY ALL",
        f"SELECT DISTINCT wiki_db, snapshot FROM {T}",
        f"WITH e AS (FROM {T}) SELECT snapshot, count(*) FROM e GROUP BY 1",
        f"SELECT count(*) FROM (FROM {T}) WHERE snapshot = '2026-07'",
        f"FROM {T} e JOIN wmf.mediawiki_history h USING (snapshot) WHERE e.snapshot = '2026-07'",
        f"DESCRIBE {T}",
        f"SELECT 'edit_hourly' AS edit_hourly FROM {T}_latest",
        "SHOW ALL TABLES",
    ],
)
def test_a_query_that_keeps_snapshots_apart_runs(lake, query):
    assert lake.rows(query, all_snapshots=False) == lake.rows(query, all_snapshots=True)


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT sum(edit_count) FROM {T}",
        'FROM "WMF"."Edit_Hourly"',
        "SELECT count(*) FROM mediawiki_history -- WHERE snapshot = '2026-07'",
        f"FROM {T} WHERE snapshot = '2026-07' OR is_reverted",
        f"FROM {T} WHERE snapshot IN ('2026-06', '2026-07')",
        f"FROM {T} WHERE snapshot >= '2026-06'",
        f"FROM {T} WHERE snapshot = snapshot",
        f"FROM {T} WHERE snapshot = ANY (SELECT '2026-07')",
        f"FROM {T} e WHERE snapshot = (SELECT e.snapshot)",
        f"SELECT max(snapshot), sum(edit_count) FROM {T}",
        f"SELECT snapshot, sum(edit_count) FROM {T} GROUP BY ROLLUP (snapshot)",
        f"FROM (SELECT count(*) FROM {T}), (SELECT 1 AS snapshot) WHERE snapshot = 1",
        f"FROM {T} a, {T} b WHERE a.snapshot = '2026-07'",
        f"FROM {T} a LEFT JOIN range(1) ON a.snapshot = '2026-07'",
        f"FROM {T} WHERE snapshot = '2026-07' UNION ALL FROM {T}",
        f"WITH edit_hourly AS (FROM {T}) SELECT count(*) FROM edit_hourly",
        f"FROM query_table('{T}')",
        f"SUMMARIZE {T}",
    ],
)
def test_a_query_that_could_mix_them_is_pointed_to_latest(lake, query):
    with pytest.raises(UserError, match=r"wmf\.\w+_latest.*--all-snapshots"):
        lake.rows(query, all_snapshots=False)
    lake.rows(query, all_snapshots=True)
