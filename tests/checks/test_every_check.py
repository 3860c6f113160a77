"""Every declared check, run alone, passes on a sound lake and fails on a damaged one."""

from datetime import datetime, timedelta

import dagster as dg
import pytest

from tests.checks.damage import draft_of, problem, rewrite
from tests.support.dumps import edit, page, revision, tsv, write, xml
from tests.support.lake import open_test_lake
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.tables.discovery import declarations
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint, Gap
from wikiedits_assets.tables.trending_snapshot.snapshot import store_lists

APRIL = datetime(2020, 4, 1)
PAGES = {1: 1, 2: 1, 3: 2, 4: 2}
"""By revision."""


def replaced(cells):
    return f"SELECT * REPLACE ({cells}) FROM $rows"


def lose_an_hour_of_events(lake):
    draft = draft_of(lake, "edit_events")
    checkpoint = EventsCheckpoint.stored_in(draft.stored)
    checkpoint.wikis["my_wiki"].gaps.append(Gap(since=APRIL, until=APRIL + timedelta(hours=1)))
    draft.checkpoint = checkpoint.model_dump_json()
    draft.commit()


TWICE = "FROM $rows UNION ALL FROM $rows"
LESS_ONE = "FROM $rows WHERE revision_id != 2"
DAMAGE = {
    "namespaces": {"unique_key": TWICE},
    "history": {
        "all_rows_accounted_for": LESS_ONE,
        "unique_revision_ids": replaced("1 AS revision_id"),
        "plausible_dates": replaced("TIMESTAMP '1999-01-01' AS event_timestamp"),
    },
    "edit_hourly": {
        "sums_match_history": replaced("text_bytes_diff + 1 AS text_bytes_diff"),
        "no_month_shrank": replaced("edit_count - 1 AS edit_count"),
        "unique_key": TWICE,
        "known_labels": replaced("'Fax' AS platform"),
    },
    "editor_month": {
        "sums_match_history": replaced("edits + 1 AS edits"),
        "parts_fit": replaced("edits + 1 AS reverted_edits"),
        "unique_key": TWICE,
        "known_labels": replaced("'cat' AS editor_kind"),
    },
    "page_totals": {"sums_match_history": replaced("edits + 1 AS edits"), "unique_key": TWICE},
    "editor_totals": {
        "sums_match_history": replaced("net_bytes + 1 AS net_bytes"),
        "unique_key": TWICE,
        "known_labels": replaced("'cat' AS editor_kind"),
    },
    "wikistats_monthly": {
        "sums_match_history": replaced("edits + 1 AS edits"),
        "reconciles_with_edit_hourly": replaced("net_bytes + 1 AS net_bytes"),
        "unique_key": TWICE,
        "known_labels": replaced("'cat' AS editor_type"),
    },
    "content_history": {
        "unique_key": TWICE,
        "all_revisions_present": LESS_ONE,
        "complete_against_history": "FROM $rows WHERE page_id != 1",
    },
    "content_current": {
        "one_row_per_page": TWICE,
        "newest_revision": replaced("revision_id - 1 AS revision_id"),
        "same_pages_as_history": LESS_ONE,
        "text_matches_hash": replaced(
            "MAP {'main': struct_update(revision_content_slots['main'], content_body := 'other')}"
            " AS revision_content_slots"
        ),
    },
    "revision_changes": {
        "words_add_up": replaced("words_added + 1 AS words_added"),
        "same_revisions_as_history": LESS_ONE,
    },
    "link_history": {
        "stretches_in_order": TWICE,
        "revisions_are_shown": replaced("9 AS first_seen_revision_id"),
    },
    "edit_hourly_live": {
        "unique_key": TWICE,
        "known_labels": replaced("'Fax' AS platform"),
        "no_missing_spans": lose_an_hour_of_events,
    },
    "trending_snapshot": {"ranks": replaced("7 AS rank")},
}
"""By table and check, a query that spoils the table's $rows, or a function that spoils the lake."""


@pytest.fixture(scope="module")
def sound_lake(tmp_path_factory):
    """Two snapshots of history, a dump with text, and an hour in which three pages trend."""
    folder, stream = (
        tmp_path_factory.mktemp("checks"),
        SyntheticStream("my_wiki", "wiki.example.org"),
    )
    cells = {"wiki_db": "my_wiki", "event_user_id": 1, "event_user_text": "User 1"}
    cells["revision_is_deleted_by_page_deletion"] = "false"
    history = tsv(*(edit(number, page_id=PAGES[number], **cells) for number in PAGES))
    dump = xml(
        *(page(p, *(revision(n, f"[[Page {n}]]") for n in PAGES if PAGES[n] == p)) for p in (1, 2))
    )
    events = [
        stream.change(APRIL + timedelta(minutes=n), 10 + n % 3, f"News {n % 3}", editor(n))
        for n in range(61)
    ]
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(folder / "lake", instance) as lake,
    ):
        for month in ("2020-02", "2020-03"):
            lake.load(write(folder / f"{month}.my_wiki.all-time.tsv", history))
        lake.load(
            write(folder / "dump.xml", dump),
            as_of=APRIL,
            scope="complete",
            changes=True,
            links=True,
        )
        lake.replay(events)
        yield lake


@pytest.fixture
def lake(sound_lake, name):
    """Puts back what a test may have damaged."""
    sound = [draft_of(sound_lake, table) for table in (name, "edit_events")]
    yield sound_lake
    for table, before in zip((name, "edit_events"), sound, strict=True):
        draft = draft_of(sound_lake, table)
        if draft.paths != before.paths:
            draft.replace_all(path.location for path in before.kept)
        draft.checkpoint = before.checkpoint
        draft.commit()


@pytest.mark.parametrize(
    ("name", "check"),
    [(name, check.name) for name, declared in declarations().items() for check in declared.checks],
)
def test_a_check_fails_on_damaged_rows(lake, name, check):
    damage = DAMAGE.get(name, {}).get(check)
    assert damage, "Add to DAMAGE what makes it fail."
    assert problem(lake, name, check) is None
    if callable(damage):
        damage(lake)
    else:
        rewrite(lake, name, damage)
    assert problem(lake, name, check)


@pytest.mark.parametrize("name", ["trending_snapshot"])
@pytest.mark.parametrize(
    ("query", "fails"),
    [
        (replaced("rank AS score"), True),
        (replaced("10 AS page_id"), True),
        (replaced("NULL AS page_id, 'News' AS title"), True),
        (replaced("rank - 1 AS rank"), True),
        ("FROM $rows WHERE rank != 2", False),  # As redaction leaves it.
        (f"FROM $rows UNION ALL {replaced('snapshot_dt - INTERVAL 1 DAY AS snapshot_dt')}", False),
    ],
)
def test_ranks_judges_each_stored_list(lake, name, query, fails):
    assert lake.value("SELECT max(rank) FROM trending_snapshot") == 3
    rewrite(lake, name, query)
    assert bool(problem(lake, name, "ranks")) == fails
    assert not store_lists(lake.house, lake.session, {}).problem, "A commit read stored lists."
