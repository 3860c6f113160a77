from collections import Counter
from datetime import datetime, timedelta

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from resources.errors import UserError
from tests.support.dumps import event, tsv, write
from tests.support.lake import real
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.edit_hourly import checks
from wikiedits_assets.tables.edit_hourly.dimensions import edit_hourly_query
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.history.derived import derived_from_history
from wikiedits_assets.tables.history.table import HISTORY
from wikiedits_assets.tables.listed_editors import is_listed_bot

TENURES = {1: "Under 1 day", 7: "1 to 7 days", 30: "7 to 30 days", 90: "30 to 90 days"}
TENURES |= {365: "90 days to 1 year", 1095: "1 to 3 years", 3650: "3 to 10 years"}
COUNTS = {5: "1-4", 100: "5-99", 1000: "100-999", 10000: "1000-9999"}
PLATFORMS = {"ios app edit": "iOS", "android app edit": "Android", "mobile web edit": "Mobile web"}
INTERFACES = {
    "visualeditor": "VisualEditor",
    "visualeditor-wikitext": "2017 wikitext editor",
    "visualeditor-switched": "Switched from VisualEditor to wikitext editor",
}
SUBJECTS = {2: "User", 4: "Project", 6: "File", 8: "MediaWiki", 10: "Template", 12: "Help"}
SUBJECTS |= {14: "Category", 122: "Property"}
NAMESPACES = {0: "Main", 1: "Talk", **SUBJECTS, **{n + 1: f"{s} talk" for n, s in SUBJECTS.items()}}
STARTS = [f"event_user_{kind}_timestamp" for kind in ("registration", "creation", "first_edit")]

AGES = [-1, 0] + [days * 86400 + step for days in TENURES for step in (-1, 0)]
EDITS_SO_FAR = [1] + [limit + step for limit in COUNTS for step in (-1, 0)]
NAMESPACE_IDS = [*NAMESPACES, -1, 16, 17, 121, 124]
QUERY = edit_hourly_query()

# Around an hour's end, and in an hour that New York's clocks skip.
TIMES = [datetime(2024, 3, 10, 2, 0, 0), datetime(2024, 3, 10, 2, 59, 59), datetime(2024, 3, 10, 3)]


def bucket(value, limits, last):
    if value is None:
        return "Undefined"
    return next((label for limit, label in limits.items() if value < limit), last)


def known(source, value):
    return None if source is None else value(source)


def first(labels):
    return lambda tags: next((labels[tag] for tag in labels if tag in tags), "Other")


def by_hand(rows):
    """The rules, a row at a time."""
    edits, sizes = Counter(), {}
    for row in rows:
        time = row["event_timestamp"]
        if (row["event_entity"], row["event_type"]) != ("revision", "create") or time is None:
            continue
        get = row.get
        start = min(filter(None, map(get, STARTS)), default=None)
        groups, tags = get("event_user_groups_historical"), get("revision_tags")
        namespace, signs = get("page_namespace_historical"), get("event_user_is_bot_by_historical")
        anonymous, temporary = get("event_user_is_anonymous"), get("event_user_is_temporary")

        key = (
            f"{time:%Y-%m-%d %H}:00:00.0",
            "nn.wikipedia",
            get("event_user_is_anonymous"),
            known(groups, lambda groups: "bot" in groups),
            known(groups, lambda groups: "sysop" in groups),
            known(groups, lambda groups: tuple(sorted(set(groups)))),
            bucket(start and (time - start) / timedelta(days=1), TENURES, "Over 10 years"),
            get("page_namespace_is_content_historical"),
            known(namespace, lambda number: number > 0 and number % 2 == 1),
            known(namespace, lambda number: NAMESPACES.get(number, "Other")),
            namespace,
            known(get("revision_parent_id"), lambda parent: parent == 0),
            get("revision_is_deleted_by_page_deletion"),
            get("revision_is_identity_reverted"),
            bucket(get("event_user_revision_count"), COUNTS, "10000+"),
            known(tags, first(PLATFORMS)),
            known(tags, first(INTERFACES)),
            known(tags, lambda tags: tuple(sorted(set(tags)))),
            "nnwiki",
            get("event_user_is_temporary"),
            known(signs, lambda signs: "name" in signs),
            get("page_is_redirect"),
            known(get("event_user_text"), lambda name: name == "Maintenance script"),
            not temporary and known(anonymous, lambda anonymous: not anonymous),
            anonymous and known(get("event_user_text"), lambda name: name != "192.0.2.1"),
        )
        edits[key] += 1
        if (size := get("revision_text_bytes_diff")) is not None:
            sizes[key] = sizes.get(key, 0) + size
    return Counter((*key, count, sizes.get(key)) for key, count in edits.items())


def edit(time=TIMES[0], ages=(), **columns):
    starts = {
        name: time - timedelta(seconds=age)
        for name, age in zip(STARTS, ages, strict=False)
        if time and age is not None
    }
    return (
        {"event_entity": "revision", "event_type": "create", "event_timestamp": time}
        | starts
        | columns
    )


def maybe(values):
    return st.sampled_from([*values, None])


def sets_of(values):
    return st.none() | st.lists(st.sampled_from(list(values)), max_size=3)


FLAG = maybe([True, False])
EDIT = st.builds(
    edit,
    maybe(TIMES),
    st.tuples(maybe(AGES), maybe(AGES), maybe(AGES)),
    event_entity=st.sampled_from(["revision"] * 5 + ["page"]),
    event_user_text=maybe(["Ada", "Maintenance script", "192.0.2.1"]),
    event_type=st.sampled_from(["create"] * 5 + ["move"]),
    event_user_is_anonymous=FLAG,
    event_user_is_temporary=FLAG,
    event_user_groups_historical=sets_of(["bot", "sysop", "botadmin"]),
    event_user_is_bot_by_historical=sets_of(["name", "group"]),
    event_user_revision_count=maybe(EDITS_SO_FAR),
    page_namespace_historical=maybe(NAMESPACE_IDS),
    page_namespace_is_content_historical=FLAG,
    page_is_redirect=FLAG,
    revision_parent_id=maybe([0, 1]),
    revision_is_deleted_by_page_deletion=FLAG,
    revision_is_identity_reverted=FLAG,
    revision_tags=sets_of([*PLATFORMS, *INTERFACES, "mw-undo"]),
    revision_text_bytes_diff=st.none() | st.integers(-(2**40), 2**40),
)
EVERY_BOUNDARY = (
    [edit(ages=[age], revision_text_bytes_diff=2**n) for n, age in enumerate(AGES)]
    + [edit(event_user_revision_count=n, revision_text_bytes_diff=n) for n in EDITS_SO_FAR]
    + [edit(page_namespace_historical=number) for number in NAMESPACE_IDS]
    + [edit(time, revision_tags=tags) for time in TIMES for tags in (["a", "b"], ["b", "a", "b"])]
)


@settings(max_examples=100)
@given(st.lists(EDIT, max_size=25), st.sampled_from(["America/New_York", "Asia/Kathmandu", "UTC"]))
@example(EVERY_BOUNDARY, "America/New_York")
@example([], "UTC")
def test_the_query_equals_a_row_by_row_calculation(lake, rows, zone):
    sql = lake.session
    sql.connection.execute(f"SET TimeZone = '{zone}'")
    names = ", ".join([*EDIT_HOURLY.key, "edit_count", "text_bytes_diff"])
    result = sql.rows(
        f"SELECT {names} FROM ({QUERY})",
        history=sql.from_arrow(pa.Table.from_pylist(rows, HISTORY.schema)),
        wiki="nnwiki",
        project="nn.wikipedia",
        is_listed_bot=is_listed_bot({}),
        snapshot="2026-07",
        since=datetime.min,
        until=datetime.max,
    )
    hashable = (tuple(tuple(v) if isinstance(v, list) else v for v in row) for row in result)
    assert Counter(hashable) == by_hand(rows)


def test_columns_stand_in_wikimedias_order():
    assert " ".join(EDIT_HOURLY.schema.names) == (
        "ts project user_is_anonymous user_is_bot user_is_administrator user_groups "
        "user_tenure_bucket namespace_is_content namespace_is_talk namespace_name namespace_id "
        "creates_new_page is_deleted is_reverted user_edit_count_bucket platform interface "
        "revision_tags edit_count text_bytes_diff snapshot "
        "wiki_db user_is_temporary user_is_bot_by_name is_redirect_currently user_is_system "
        "user_is_permanent user_is_imported"
    )


def test_real_rows_fall_in_the_buckets_that_can_be_read_off_them(lake):
    lake.load(real("history/enwiki-70-columns.tsv"), real("history/jawiki-70-columns.tsv"))
    assert lake.rows(
        "SELECT left(ts, 13), project, user_is_bot, user_tenure_bucket, user_edit_count_bucket, "
        "creates_new_page, interface, edit_count, text_bytes_diff FROM edit_hourly ORDER BY ALL"
    ) == [
        ("2001-01-15 19", "en.wikipedia", False, "Under 1 day", "1-4", True, "Other", 1, 26),
        ("2013-01-01 00", "ja.wikipedia", False, "Undefined", "Undefined", False, "Other", 1, -1),
        ("2013-01-01 00", "ja.wikipedia", False, "Undefined", "Undefined", False, "Other", 2, -4),
        (
            "2020-01-01 00",
            "ja.wikipedia",
            False,
            "3 to 10 years",
            "1000-9999",
            True,
            "2017 wikitext editor",
            1,
            2668,
        ),
        ("2023-01-31 21", "en.wikipedia", True, "Over 10 years", "10000+", False, "Other", 1, -3),
    ]


def redeclare(monkeypatch, query, **options):
    audited = {"checks": checks.CHECKS, "audit": checks.audit_edit_hourly}
    declared = derived_from_history(EDIT_HOURLY, lambda: query, **audited, **options)
    monkeypatch.setitem(declarations(), "edit_hourly", declared)


def load_edits(lake, tmp_path, snapshot, edits_by_month):
    times = [f"{month}-01 00:00:00" for month, n in edits_by_month.items() for _ in range(n)]
    content = tsv(*(event(number, time) for number, time in enumerate(times)))
    lake.load(write(tmp_path / f"{snapshot}.nnwiki.all-time.tsv", content))


def test_slices_lose_and_repeat_nothing(lake, tmp_path, monkeypatch):
    redeclare(monkeypatch, QUERY, sliced_by=("day", 2))
    load_edits(lake, tmp_path, "2026-07", {"2020-03": 3, "2020-01": 1, "2020-02": 1, "2020-04": 1})
    assert len(lake.house.open(EDIT_HOURLY).paths()) == 3
    assert lake.column("SELECT edit_count FROM edit_hourly ORDER BY ts") == [1, 1, 3, 1]


def test_a_month_that_shrank_by_over_one_percent_is_warned_of(lake, tmp_path):
    load_edits(lake, tmp_path, "2026-06", {"2020-01": 100, "2020-02": 100, "2020-03": 1})
    load_edits(lake, tmp_path, "2026-07", {"2020-01": 99, "2020-02": 98})
    warning = lake.check("edit_hourly", "no_month_shrank").description
    assert warning.endswith("2026-06: 2020-02 (100 to 98), 2020-03 (1 to 0)")
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly_latest") == 197


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ("sums_match_history", "count(*) AS", "count(*) + 1 AS"),
        ("sums_match_history", "sum(text_bytes", "max(text_bytes"),
        ("unique_key", "count(*) AS", "revision_id, count(*) AS"),
        ("known_labels", "THEN 'Undefined'", "THEN 'Unknown'"),
    ],
)
def test_a_mistake_in_the_query_is_never_published(
    lake, tmp_path, monkeypatch, check, right, wrong
):
    redeclare(monkeypatch, QUERY.replace(right, wrong))
    with pytest.raises(UserError, match="was left as it was"):
        load_edits(lake, tmp_path, "2026-07", {"2020-01": 2})
    assert not lake.check("edit_hourly", check).passed
    assert lake.rows("FROM edit_hourly") == []
