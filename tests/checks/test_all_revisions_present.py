"""all_revisions_present, run alone, tells lost revisions from those that the wiki removed."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.checks.damage import problem, rewrite
from tests.support.dumps import page, revision, write, xml
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.mediawiki.events.event import Event
from wikiedits_assets.tables.content_history.checkpoint import Crawl, change_checkpoint
from wikiedits_assets.tables.edit_events.batch import EventBatch

DUMPED = datetime(2020, 2, 1)


@pytest.fixture(autouse=True)
def _three_pages(lake, tmp_path):
    pages = (page(n, revision(10 * n), revision(10 * n + 1)) for n in (1, 2, 3))
    lake.merge_history_only(write(tmp_path / "dump.xml", xml(*pages)), as_of=DUMPED)


def missing_without(lake, condition):
    rewrite(lake, "content_history", f"FROM $rows WHERE NOT ({condition})")
    found = problem(lake, "content_history", "all_revisions_present")
    return int(found.split()[-1]) if found else 0


def note(lake, **fields):
    change_checkpoint(lake.house, "my_wiki", lambda old: old.model_copy(update=fields))


def apply_undeletion(lake, days_later, **names):
    time = (DUMPED + timedelta(days_later)).replace(tzinfo=UTC)
    batch = EventBatch([Event(str(time), time, "undelete", "my_wiki", **names)])
    batch.covered = {"my_wiki": batch.span()}
    store_events(lake.house, lake.session, batch)
    note(lake, events_applied=1)


def test_a_page_is_missed_unless_the_api_showed_it_deleted(lake):
    assert missing_without(lake, "page_id = 1") == 2
    note(lake, deleted_pages=[1])
    assert missing_without(lake, "false") == 0


def test_a_page_that_events_name_may_lose_revisions(lake):
    apply_undeletion(lake, 1, page_id=1)
    apply_undeletion(lake, 2, page_title="Page_2")
    assert missing_without(lake, "revision_id IN (10, 20)") == 0
    assert missing_without(lake, "revision_id = 30") == 1
    apply_undeletion(lake, 1000, page_id=4)  # An event that named its page would have expired.
    assert missing_without(lake, "false") == 0


def test_a_crawl_may_remove_any_revision(lake):
    note(lake, crawl=Crawl(url="", begun=DUMPED, with_text=True))
    assert missing_without(lake, "revision_id = 10") == 0
