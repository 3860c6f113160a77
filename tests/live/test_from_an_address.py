"""`build URL` on a real MediaWiki, held to that wiki's own database."""

from collections import Counter

import dagster as dg
import pytest

from resources.action_api import ActionApi
from resources.errors import UserError
from tests.support.building import build
from tests.support.dumps import page, revision, write, xml
from tests.support.lake import everything_in, open_test_lake
from tests.support.mediawiki import PAGES_AS_MEDIAWIKI_HAS_THEM, SOURCES, Client
from tests.support.wiki_script import WikiScript
from wikiedits_assets.defs.instance import open_instance
from wikiedits_assets.defs.resources import resources_for
from wikiedits_assets.defs.sensors.schedules import daily_builds
from wikiedits_assets.ingest.crawl import log as api_log
from wikiedits_assets.ingest.crawl import revisions as api_revisions
from wikiedits_assets.mediawiki.api import log as log_reader
from wikiedits_assets.mediawiki.api import revisions as revision_reader

EDITS = "FROM mediawiki_history_latest WHERE event_entity = 'revision' AND NOT page_is_deleted"
THEIR_REVISIONS = """
    SELECT rev_id, page_id, page_namespace, CAST(page_title AS TEXT), page_is_redirect,
        rev_parent_id, CAST(rev_timestamp AS TEXT), rev_len,
        iif(rev_deleted & 4, NULL, CAST(actor_name AS TEXT)),
        iif(rev_deleted & 2, NULL, nullif(CAST(comment_text AS TEXT), '')),
        iif(rev_deleted & 1, NULL, CAST(rev_sha1 AS TEXT)),
        (SELECT group_concat(name) FROM (
            SELECT CAST(ctd_name AS TEXT) AS name FROM change_tag
            JOIN change_tag_def ON ctd_id = ct_tag_id WHERE ct_rev_id = rev_id ORDER BY name
        ))
    FROM revision JOIN page ON page_id = rev_page JOIN actor ON actor_id = rev_actor
    JOIN revision_comment_temp ON revcomment_rev = rev_id
    JOIN comment ON comment_id = revcomment_comment_id ORDER BY rev_id"""
OUR_REVISIONS = f"""
    SELECT revision_id, page_id, page_namespace, page_title, page_is_redirect, revision_parent_id,
        strftime(event_timestamp, '%Y%m%d%H%M%S'), revision_text_bytes, event_user_text,
        event_comment, revision_text_sha1, nullif(array_to_string(revision_tags, ','), '')
    {EDITS} ORDER BY revision_id"""
THEIR_TEXTS = """
    SELECT rev_id, iif(rev_deleted & 1, NULL, CAST(old_text AS TEXT)) FROM revision
    JOIN slots ON slot_revision_id = rev_id JOIN content ON content_id = slot_content_id
    JOIN text ON 'tt:' || old_id = CAST(content_address AS TEXT) ORDER BY rev_id"""
OUR_TEXTS = """SELECT revision_id, revision_content_slots['main'].content_body
    FROM mediawiki_content_history_v1 ORDER BY 1"""
THEIR_LOG = """
    SELECT log_id, iif(log_deleted & 4, NULL, CAST(actor_name AS TEXT)) FROM logging
    JOIN actor ON actor_id = log_actor WHERE CAST(log_action AS TEXT) NOT IN ('revision', 'event')
        AND CAST(log_type AS TEXT) IN ('delete', 'newusers', 'renameuser', 'rights', 'block')
        OR (CAST(log_type AS TEXT) = 'move' AND log_deleted) ORDER BY log_id"""
ONLY_THE_API_KNOWS = """revision_tags, snapshot, page_namespace_is_content,
    page_namespace_is_content_historical, event_user_registration_timestamp,
    event_user_groups, event_user_groups_historical, user_registration_timestamp"""
COUNT_DELETED_EDITS = """event_user_first_edit_timestamp, user_first_edit_timestamp,
    event_user_revision_count, event_user_seconds_since_previous_revision"""
"""A lake keeps the edits that it saw before their deletion, which a later dump lacks."""


def assert_equal_to_the_wiki(lake, wiki):
    assert lake.rows(OUR_REVISIONS) == wiki.select(THEIR_REVISIONS)
    assert lake.rows(OUR_TEXTS) == wiki.select(THEIR_TEXTS)
    assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
    logged = "SELECT event_log_id, event_user_text FROM mediawiki_history_latest"
    assert set(lake.rows(logged)) >= set(wiki.select(THEIR_LOG))
    assert lake.rows(
        "SELECT page_id FROM mediawiki_history_latest WHERE event_entity = 'page' "
        "AND event_type = 'create' AND NOT page_is_deleted ORDER BY 1"
    ) == wiki.select("SELECT page_id FROM page ORDER BY 1")


def assert_as_the_script_knew(lake, script):
    rows = lake.rows(
        f"""SELECT revision_id, page_namespace_historical, page_title_historical,
            event_user_text_historical, event_user_groups_historical, event_user_blocks_historical
        {EDITS} QUALIFY count(*) OVER (PARTITION BY page_id, event_timestamp) = 1"""
    )
    ours = {number: tuple(then if then[2] else then[:2]) for number, *then in rows}
    known = {n: script.then[n][: len(ours[n])] for n in ours if n in script.then}
    assert {number: ours[number] for number in known} == known
    assert len(known) > len(rows) / 2


@pytest.mark.parametrize("wiki", SOURCES, indirect=True)
def test_three_rounds_of_random_acts(wiki, lake, tmp_path, monkeypatch):
    # So that the newest replies are a small part of the wiki, as on a large one.
    monkeypatch.setattr(revision_reader, "STUBS_PER_REQUEST", 5)
    monkeypatch.setattr(log_reader, "ITEMS_PER_REQUEST", 5)
    monkeypatch.setattr(api_log, "_FEW_ACCOUNTS", 0)
    script = WikiScript(wiki, seed=1)
    for _ in range(3):
        script.play()
        build(lake.pipeline, None, [f"{wiki.url}/index.php/Alpha"], name="ours")
        assert_equal_to_the_wiki(lake, wiki)
        assert_as_the_script_knew(lake, script)
    assert len(script.done) == 16
    assert any(then[4] for then in script.then.values())
    # It also counts the edits of deleted pages, as Wikimedia's does.
    assert lake.value("SELECT sum(edit_count) FROM edit_hourly_latest") == lake.value(
        "SELECT count(*) FROM mediawiki_history_latest WHERE event_entity = 'revision'"
    )

    dumps = wiki.dump(tmp_path / "full.xml"), wiki.dump(tmp_path / "log.xml", "--logs")
    alive = f"""SELECT * EXCLUDE ({ONLY_THE_API_KNOWS}, {COUNT_DELETED_EDITS})
        FROM mediawiki_history_latest
        WHERE page_is_deleted IS NOT true AND (event_entity != 'user' OR event_log_id IS NOT NULL)
        ORDER BY event_timestamp, event_entity, event_log_id, revision_id, page_title"""
    with open_test_lake(tmp_path / "dumped", lake.runner.instance) as dumped:
        dumped.load(*dumps, wiki="ours")
        for ours, theirs in zip(dumped.dicts(alive), lake.dicts(alive), strict=True):
            assert ours == theirs
        # Only the crawled lake has seen the first revisions of the pages that were deleted.
        kinds = """SELECT event_log_id, event_type, page_title_historical
            FROM mediawiki_history_latest WHERE (event_entity, event_type) != ('page', 'create')"""
        assert Counter(row for row in dumped.rows(kinds) if row[0]) == Counter(
            row for row in lake.rows(kinds) if row[0]
        )


def test_a_first_build_finds_each_redirect_and_a_move_hides_its_reason_with_its_revision(
    wiki, lake
):
    script = WikiScript(wiki, seed=1)
    targets = ["Page 2", "Page 3", "Page 3", "Help:Nowhere#part", "Special:Version"]
    texts = [f"#REDIRECT [[{target}]]" for target in targets] + ["text"] * 55
    pages = (page(n, revision(n, text)) for n, text in enumerate(texts, 1))
    wiki.script("importDump", "--username-prefix=old", given=xml(*pages))
    script.admin.move("Page 60", "Moved", reason="Secret reason", noredirect=1)
    ((moved,),) = wiki.select(
        "SELECT page_latest FROM page WHERE CAST(page_title AS TEXT) = 'Moved'"
    )
    lake.runner.build([wiki.url], name="ours")
    assert_equal_to_the_wiki(lake, wiki)
    found = "SELECT page_title, page_redirect_target FROM pages WHERE page_redirect_target NOTNULL"
    assert dict(lake.rows(found)) == {
        "Page_1": "Page_2",
        "Page_2": "Page_3",
        "Page_3": "Page_3",
        "Page_4": "Help:Nowhere",
        "Page_5": "Special:Version",
    }

    script.tick()
    script.admin.edit("Moved", "newer")
    script.admin.hide(moved, hide="comment")
    lake.runner.build([wiki.url], name="ours")
    lake.maintain(expire_days=0)
    assert not [text[:500] for text in everything_in(lake.home) if "Secret" in text]


def test_a_build_resumes_goes_on_from_a_dump_and_spares_another_wiki(
    wiki, lake, tmp_path, monkeypatch, caplog
):
    wiki.configure(
        "$wgLanguageCode = 'nn';\n$wgGroupPermissions['sysop']['suppressrevision'] = true;\n"
    )
    old = (revision(n, f"text {n}") for n in range(1, 121))
    wiki.script("importDump", "--no-updates", "--username-prefix=old", given=xml(page(1, *old)))
    monkeypatch.setattr(api_revisions, "REVISIONS_PER_COMMIT", 1)
    monkeypatch.setattr(revision_reader, "STUBS_PER_REQUEST", 60)
    send, asked = ActionApi._send, []

    def failing_once(api, parameters):
        asked.append(parameters)
        if sum("arvlimit" in one for one in asked) == 3 and "arvlimit" in parameters:
            raise UserError("The line went dead.")
        return send(api, parameters)

    def with_text():
        return sum(one.get("rvprop", one.get("arvprop", "")).endswith("|content") for one in asked)

    monkeypatch.setattr(ActionApi, "_send", failing_once)
    with pytest.raises(UserError, match="went dead"):
        lake.runner.build([wiki.url])
    assert "reading about" in caplog.text
    assert lake.value("SELECT count(*) FROM mediawiki_content_history_v1") == 100
    ((name, _),) = lake.runner.build([wiki.api])
    assert (name, with_text()) == ("127_0_0_1", 4)
    assert_equal_to_the_wiki(lake, wiki)
    assert lake.rows("FROM namespaces WHERE namespace_id = 6") == [
        (name, 6, "Fil", "File", ["Bilde", "Image"], False)
    ]

    # A later dump keeps what the API taught, and the next build fetches no text again.
    admin = Client(wiki.api, "Admin")
    admin.edit("Page 1", "newer")
    lake.load(wiki.dump(tmp_path / "dump.xml"), wiki=name)
    assert "sysop" in lake.value(f"SELECT event_user_groups {EDITS} AND revision_id = 122")
    assert lake.value("SELECT namespace_aliases FROM namespaces WHERE namespace_id = 6")
    admin.act("delete", title="Main Page")
    with open_test_lake(lake.home, lake.runner.instance) as reopened:
        resources = resources_for(reopened.house.settings)
        with (
            open_instance(lake.home) as instance,
            dg.build_schedule_context(instance, resources=resources) as context,
        ):
            assert [request.run_key for request in daily_builds(context)] == [name]
        build(reopened.pipeline, None, [name])
        assert with_text() == 4
        assert_equal_to_the_wiki(lake, wiki)

        # No public log tells of a suppression.
        admin.hide(2, hide="content", suppress="yes")
        build(reopened.pipeline, None, [name], deep=True)
        assert_equal_to_the_wiki(lake, wiki)

    lake.load(write(tmp_path / "other.xml", xml(page(1, revision(5, at="2005-01-01T00:00:00Z")))))
    with pytest.raises(UserError, match="contradicts 1 of the 1 revision"):
        lake.runner.build([wiki.url], name="my_wiki")
