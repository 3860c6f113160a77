"""A real MediaWiki that suppresses, is restored from a backup, or is installed anew."""

import shutil
from datetime import timedelta

import pytest

from resources.errors import UserError
from tests.explorer.test_server import serving_here
from tests.live.test_from_an_address import assert_equal_to_the_wiki
from tests.support.dumps import page, revision, xml
from tests.support.lake import everything_in
from tests.support.wiki_script import WikiScript
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.inputs.apis import api_at
from wikiedits_assets.mediawiki.api.recent_changes import RecentChanges
from wikiedits_assets.mediawiki.api.site_info import site_info
from wikiedits_assets.tables.edit_events.batch import EventBatch

OVERSIGHT = """
foreach (['suppressrevision', 'hideuser'] as $right) $wgGroupPermissions['sysop'][$right] = true;
"""


@pytest.fixture
def script(wiki):
    wiki.configure(OVERSIGHT)
    return WikiScript(wiki, seed=1)


@pytest.fixture
def build(lake, wiki, script):
    def build(**options):
        script.tick()
        lake.runner.build([wiki.url], name="ours", **options)
        script.tick()

    return build


def poll(lake, script):
    with api_at(lake.house.settings, script.wiki.api) as api:
        site, start = site_info(api), script.clock - timedelta(hours=1)
        for events, _ in RecentChanges(api, "ours", site).pages(start):
            store_events(
                lake.house, lake.session, EventBatch(events, covered={"ours": (start, site.now)})
            )


def leaks(lake):
    lake.maintain(expire_days=0)
    return [text[:500] for text in everything_in(lake.home) if "Secret" in text]


def suppress(wiki, title):
    code = f"""
        $page = MediaWiki\\MediaWikiServices::getInstance()->getWikiPageFactory()
            ->newFromTitle(Title::newFromText('{title}'));
        $page->doDeleteArticleReal('', User::newFromName('Admin'), true);"""
    wiki.script("eval", given=" ".join(code.split()).encode())


def test_a_suppressed_page_leaves_every_table_and_a_deleted_one_keeps_its_edits(
    lake, wiki, script, build
):
    admin = script.admin
    for title in ("Secret page", "Spam"):
        admin.edit(title, "text", summary=f"{title} summary")
    build()
    admin.edit("Secret and brief", "text")
    poll(lake, script)
    for title in ("Secret page", "Secret and brief"):
        suppress(wiki, title)
    admin.act("delete", title="Spam")
    build()

    assert not leaks(lake)
    assert lake.rows(
        "SELECT page_title, event_user_text, event_comment FROM mediawiki_history "
        "WHERE revision_is_deleted_by_page_deletion"
    ) == [("Spam", "Admin", None)]
    assert lake.column("SELECT DISTINCT page_title FROM edit_events ORDER BY 1") == [
        "Main_Page",
        "Spam",
        None,
    ]
    build(deep=True)
    assert not leaks(lake)


def test_a_day_later_a_cheap_pass_finds_a_hidden_account(lake, wiki, script, build, caplog):
    script.clock -= timedelta(days=2)
    (spammer := wiki.user("Secret name")).edit("Frog", "one")
    spammer.edit("Spam", "buy")
    script.admin.edit("Frog", "two")
    build()
    poll(lake, script)
    script.admin.act("delete", title="Spam", reason="spam")
    script.admin.act("block", user="Secret name", hidename=1, expiry="infinite")
    script.clock += timedelta(days=1)
    build()
    assert "ours: comparing about" in caplog.text
    assert not leaks(lake)


def test_a_hidden_move_takes_the_old_title_out_of_events_and_staged_dumps(
    lake, wiki, script, build, tmp_path
):
    script.admin.edit("Secret title", "fine", summary="fine")
    lake.load(wiki.dump(tmp_path / "dump.xml"), wiki="ours", scope="complete")
    script.tick()
    script.admin.move("Secret title", "Good", noredirect=1, reason="why")
    build()
    poll(lake, script)
    items = wiki.select("SELECT log_id FROM logging WHERE CAST(log_title AS TEXT) = 'Secret_title'")
    ids = "|".join(str(number) for (number,) in items)
    script.admin.act("revisiondelete", type="logging", ids=ids, hide="content|comment")
    script.admin.hide(wiki.select("SELECT max(rev_id) FROM revision")[0][0], hide="comment")
    build(deep=True)
    assert not leaks(lake)


def test_neither_a_history_merge_nor_a_purge_of_old_revisions_is_a_loss(
    lake, wiki, script, build, caplog
):
    pages = xml(*(page(n, revision(2 * n, "a"), revision(2 * n + 1, "b")) for n in range(1, 31)))
    wiki.script("importDump", "--no-updates", "--username-prefix=old", given=pages)
    script.admin.edit("Frog", "one")
    build()
    poll(lake, script)
    script.admin.act("delete", title="Frog")
    script.tick()
    script.admin.edit("Frog", "two")
    script.tick()
    script.admin.act("undelete", title="Frog")
    build()
    assert "as by a suppression" not in caplog.text
    wiki.script("deleteOldRevisions", "--delete")
    build(deep=True)
    assert_equal_to_the_wiki(lake, wiki)


def test_a_wiki_that_is_restored_from_a_backup_is_taken_at_its_word(
    lake, wiki, script, build, caplog
):
    admin, database = script.admin, wiki.folder / "testsite.sqlite"
    for number in range(4):
        admin.edit("Kept", f"text {number}")
    backup = shutil.copy(database, wiki.folder / "backup")
    admin.edit("Kept", "a lost edit")
    admin.edit("Lost", "a lost page")
    admin.edit("Lost too", "another")
    build()
    poll(lake, script)

    shutil.copy(backup, database)
    admin.edit("New", "made since")
    build()
    assert "as after a restore from a backup" in caplog.text
    assert_equal_to_the_wiki(lake, wiki)
    build()
    lake.maintain()
    assert "Lost_too" in lake.column("SELECT page_title FROM edit_events")
    assert caplog.text.count("as after a restore") == 1


def test_a_wiki_that_has_lost_its_pages_is_refused_until_it_replaces_the_old(
    lake, wiki, script, build
):
    backup = shutil.copy(wiki.folder / "testsite.sqlite", wiki.folder / "backup")
    pages = xml(*(page(n, revision(n)) for n in range(1, 31)))
    wiki.script("importDump", "--no-updates", "--username-prefix=old", given=pages)
    build()
    before = lake.state()

    shutil.copy(backup, wiki.folder / "testsite.sqlite")
    with pytest.raises(UserError, match="would remove 30 of the 31 pages"):
        build()
    wiki.select("UPDATE revision SET rev_timestamp = '20260101000000'")  # Installed anew.
    with pytest.raises(UserError, match="contradicts 1 of the 1 revision"):
        build()
    assert lake.state() == before
    with serving_here(lake.home) as (_, get):
        health = get("/health")
    assert (health.status_code, health.json()["status"]) == (503, "refused")

    build(replace=True)
    assert_equal_to_the_wiki(lake, wiki)
