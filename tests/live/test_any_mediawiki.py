"""A real, private MediaWiki, followed through its API."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import dagster as dg
import pytest

from resources.errors import UserError
from resources.settings import load_settings
from tests.support.dumps import page, revision, xml
from tests.support.lake import NOWHERE, eventually, open_test_lake, wikiedits
from tests.support.mediawiki import PAGES_AS_MEDIAWIKI_HAS_THEM, Client
from wikiedits_assets.defs.assets.content import Sources
from wikiedits_assets.ingest.live import follow_list
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.tables.edit_hourly_live.coverage import missing_spans
from wikiedits_assets.times import utc_now

BOT_PASSWORD = "0123456789abcdefghijklmnopqrstuv"
FOLLOWER = """
from resources.settings import load_settings
from wikiedits_assets.ingest.live import follower
from wikiedits_assets.defs.graph import definitions
from wikiedits_assets.defs.runner import open_runner
from wikiedits_assets.ingest.live import polling
follower.SECONDS_BETWEEN_COMMITS = polling.SECONDS_BETWEEN_POLLS = 0.5
with open_runner(load_settings()) as runner:
    runner.execute(definitions(runner.settings).resolve_job_def("follow"), {})
"""
COUNTS = """SELECT * EXCLUDE (snapshot, edit_count, text_bytes_diff),
    sum(edit_count), sum(text_bytes_diff)
    FROM edit_hourly_now WHERE NOT is_deleted GROUP BY ALL ORDER BY ALL"""


@contextmanager
def following(home):
    """Ends with kill -9."""
    environment = os.environ | {"WIKIEDITS_HOME": str(home)}
    with subprocess.Popen([sys.executable, "-c", FOLLOWER], env=environment) as process:
        try:
            yield
        finally:
            process.kill()


def catch_up(lake):
    now = utc_now()

    def is_there():
        progress = events_checkpoint(lake.house).wikis.get("ours")
        return progress and progress.watermark > now and not missing_spans(lake.house)["ours"]

    eventually(is_there)


def test_a_followed_wiki_stays_equal_to_itself_with_no_new_dump(wiki, tmp_path, monkeypatch):
    home = tmp_path / "lake"
    wiki.configure("$wgContentNamespaces[] = NS_HELP;\n")
    admin, visitor, writer = Client(wiki.api, "Admin"), Client(wiki.api), wiki.user("Writer")
    robot = wiki.user("Robot", "--bot")
    admin.act("managetags", operation="create", tag="visualeditor")
    writer.edit("Alpha", "as it was")
    first_dump = wiki.dump(tmp_path / "first.xml")
    wiki.script("createBotPassword", "--appid=lake", "--grants=basic", "Admin", BOT_PASSWORD)
    monkeypatch.setenv("WIKIEDITS_OURS_USERNAME", "Admin@lake")
    monkeypatch.setenv("WIKIEDITS_OURS_PASSWORD", BOT_PASSWORD)
    assert wikiedits(home, "follow", "ours", "--api", wiki.api) == "Following: ours.\n"
    with (home / "wikiedits.toml").open("a") as settings:
        settings.write(f'down = "{NOWHERE}/api.php"\n')

    with dg.DagsterInstance.ephemeral() as instance, open_test_lake(home, instance) as lake:
        lake.load(first_dump, wiki="ours", as_of=utc_now())
        lake.runner.build(["ours"])
        time.sleep(1)
        writer.edit("Older", "to be merged")
        time.sleep(1)
        for title in ("Beta", "Gamma", "Doomed", "Newer", "Help:Delta"):
            writer.edit(title, f"About {title}", tags="visualeditor")
        with following(home):
            robot.edit("Help:Delta", "tidied", bot=1)
            secret = visitor.edit("Beta", "a secret", summary="rude")
            admin.act("rollback", token="rollback", title="Beta", user="127.0.0.1")
            wiki.script("runJobs")
            catch_up(lake)
            lake.run("content", "ours", content_history=Sources(live=True))
            assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
            admin.move("Beta", "Project:Beta two")

        wiki.configure("$wgGroupPermissions['*']['read'] = false;\n")
        admin.act("userrights", token="userrights", user="Writer", add="sysop")
        writer.edit("Gamma", "now as an administrator")
        admin.hide(secret, hide="content|comment|user")
        admin.act("protect", title="Gamma", protections="edit=sysop")
        for title in ("Doomed", "Help:Delta"):
            admin.act("delete", title=title)
        time.sleep(1)
        admin.act("undelete", title="Help:Delta")
        with following(home):
            catch_up(lake)
        lake.run("content", "ours", content_history=Sources(live=True))
        lake.run("unpartitioned_tables")
        assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
        assert lake.column("SELECT page_redirect_target FROM pages WHERE page_title = 'Beta'") == [
            "Test_site:Beta_two"
        ]
        assert not {"a secret", "rude"} & {
            text
            for table in ("edit_events", "mediawiki_content_history_v1")
            for text in str(lake.rows(f"FROM {table}")).split("'")
        }
        assert lake.value("SELECT sum(edit_count) FROM edit_hourly_now WHERE is_deleted") == 1
        assert "Could not reach" in events_checkpoint(lake.house).problems["down"]

        (tmp_path / "fresh").mkdir()
        (tmp_path / "fresh/wikiedits.toml").write_text(f'[apis]\nours = "{wiki.api}"')
        with open_test_lake(tmp_path / "fresh", instance) as fresh:
            fresh.load(wiki.dump(tmp_path / "fresh.xml"), wiki="ours")
            fresh.runner.build(["ours"])
            assert lake.dicts(COUNTS) == fresh.dicts(COUNTS)
            assert fresh.rows(
                "SELECT sum(edit_count) FILTER (user_is_bot), "
                "sum(edit_count) FILTER (interface = 'VisualEditor'), "
                "sum(edit_count) FILTER (namespace_is_content AND namespace_id = 12) "
                "FROM edit_hourly"
            ) == [(1, 4, 2)]
            by_writer = (
                "FROM mediawiki_history WHERE event_user_text = 'Writer' ORDER BY revision_id DESC"
            )
            assert fresh.column(f"SELECT event_user_groups_historical {by_writer} LIMIT 2") == [
                ["sysop"],
                [],
            ]

        # Changes that rewrite the past, which only the content tables follow.
        admin.act("mergehistory", to="Newer", **{"from": "Older"})
        old = xml(page(9, revision(99, "imported", at="2010-01-01T00:00:00Z"), title="Alpha"))
        admin.session.post(
            wiki.api,
            {
                "action": "import",
                "interwikiprefix": "old",
                "token": admin.token("csrf"),
                "format": "json",
            },
            files={"xml": ("old.xml", old)},
        )
        admin.move("Project:Beta two", "Beta")
        admin.act("delete", title="Main Page")
        with following(home):
            catch_up(lake)
        lake.run("content", "ours", content_history=Sources(live=True))
        lake.run("content", "ours")  # The daily repair, from the old dump, undoes nothing.
        assert lake.rows(PAGES_AS_MEDIAWIKI_HAS_THEM) == wiki.pages()
        stored = lake.rows(
            "SELECT revision_id, page_id FROM mediawiki_content_history_v1 ORDER BY 1"
        )
        assert stored == wiki.select("SELECT rev_id, rev_page FROM revision ORDER BY 1")
        assert not [
            p for p in home.rglob("*") if p.is_file() and BOT_PASSWORD.encode() in p.read_bytes()
        ]

        for password, message in (
            ("wrong", "refused the login"),
            ("", "is private.*WIKIEDITS_OURS_PASSWORD"),
        ):
            monkeypatch.setenv("WIKIEDITS_OURS_PASSWORD", password)
            with pytest.raises(UserError, match=message):
                lake.runner.build(["ours"])
        with pytest.raises(UserError, match="is private"):  # Another wiki never gets this password.
            follow_list.follow(lake.house, "theirs", wiki.api)
        with pytest.raises(UserError, match="is no MediaWiki API"):
            follow_list.follow(lake.house, "theirs", wiki.api.replace("api.php", "load.php"))


def test_follow_edits_the_settings_and_keeps_the_rest(lake, monkeypatch):
    def house():
        return replace(lake.house, settings=load_settings(lake.home))

    monkeypatch.delenv("WIKIEDITS_FOLLOW")
    (lake.home / "wikiedits.toml").write_text('# Ours.\ncontact = "a@example.org"\n')
    follow_list.follow(house(), "nnwiki", None)
    follow_list.stop_following(house(), "enwiki")
    assert (
        lake.home / "wikiedits.toml"
    ).read_text() == '# Ours.\ncontact = "a@example.org"\nfollow = ["nnwiki"]\n'
    with pytest.raises(UserError, match="--api URL"):
        follow_list.follow(house(), "our_wiki", None)
