"""The real daemon and UI."""

import re
import subprocess
import sys
import time
from configparser import ConfigParser
from threading import Thread

import pytest
import requests
from playwright.sync_api import expect

from tests.support.deployment import browser_page, running
from tests.support.dumps import edit, event, page, revision, tsv, write, xml
from tests.support.lake import PROJECT, eventually, open_test_lake, wikiedits
from wikiedits_assets.cli.services import SECONDS_TO_STOP
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.tables.edit_events.following import STALE_AFTER
from wikiedits_assets.tables.trending_snapshot.snapshot import SECONDS_BETWEEN_SNAPSHOTS
from wikiedits_assets.tables.user_tables import stored_user_tables
from wikiedits_assets.times import utc_now

WIKIS, SNAPSHOTS = ("nnwiki", "sewiki"), ("2026-06", "2026-07")
ASSETS = ("dump_files", "history", "edit_hourly", "wikistats_monthly")


def backfill(up, assets, partitions):
    backfill_id = up.ask(
        """mutation($params: LaunchBackfillParams!) {
            launchPartitionBackfill(backfillParams: $params) {
            ... on LaunchBackfillSuccess {backfillId} ... on PythonError {message}}}""",
        params={"assetSelection": [{"path": [a]} for a in assets], "partitionNames": partitions},
    )["backfillId"]
    query = """query($id: String!) {partitionBackfillOrError(backfillId: $id) {
        ... on PartitionBackfill {status}}}"""
    eventually(
        lambda: up.ask(query, id=backfill_id)["status"].startswith("COMPLETED"), 240, pause=3
    )
    return up.ask(query, id=backfill_id)["status"]


@pytest.fixture
def from_a_wheel(tmp_path):
    """Options that run the command from a clean environment, in a folder with a resources.py."""

    def uv(*arguments):
        command = [sys.executable, "-m", "uv", "--quiet", *arguments]
        subprocess.run(command, check=True, cwd=tmp_path)

    uv("build", "--out-dir", "dist", PROJECT)
    uv("venv", "--python", sys.executable, "clean")
    (wheel,) = tmp_path.glob("dist/*.whl")
    pinned = ("--constraint", PROJECT / "constraints.txt")
    uv("pip", "install", "--python", "clean", "--compile-bytecode", *pinned, wheel)
    write(tmp_path / "resources.py", "raise SystemExit('shadowed')")
    return {"program": tmp_path / "clean/bin/wikiedits", "cwd": tmp_path}


@pytest.mark.deployment
def test_a_wheel_runs_the_demo_and_then_the_ui_alone_fills_an_empty_lake(
    site, tmp_path, from_a_wheel
):
    home = tmp_path / "lake"
    shown = wikiedits(home, "demo", **from_a_wheel)
    assert all(
        word in shown for word in ("a synthetic wiki", "Made_Island_eruption", "text_starts")
    )
    assert not home.exists()
    own_dump = write(tmp_path / "dump.xml", xml(page(1, revision(1), revision(2))))
    assert "my_wiki" in wikiedits(tmp_path / "lake-demo", "load", "dump.xml", **from_a_wheel)

    for wiki in WIKIS:
        for edits, snapshot in enumerate(SNAPSHOTS, start=1):
            content = tsv(*(event(number, wiki_db=wiki) for number in range(edits)))
            site.add_history(wiki, snapshot, "all-time", content)
    with running(home, **from_a_wheel) as up, open_test_lake(home) as lake:
        launched = [
            up.launch("add_wiki", {"ops": {"build_wikis": {"config": {"wikis": WIKIS}}}}),
            up.launch(
                "load_files", {"ops": {"load_paths": {"config": {"paths": [str(own_dump)]}}}}
            ),
        ]
        assert [up.final_status(run_id) for run_id in launched] == ["SUCCESS"] * 2
        eventually(
            lambda: lake.value("SELECT count(DISTINCT wiki_db) FROM edit_hourly") == 3, pause=2
        )
        eventually(up.is_idle, pause=2)
        pairs = [f"{snapshot}|{wiki}" for snapshot in SNAPSHOTS for wiki in WIKIS]
        assert backfill(up, ASSETS, pairs) == "COMPLETED_SUCCESS"
        assert lake.rows(
            "SELECT snapshot, wiki_db, sum(edit_count) FROM edit_hourly GROUP BY ALL ORDER BY ALL"
        ) == [
            ("2020-01", "my_wiki", 2),
            *(("2026-06", wiki, 1) for wiki in WIKIS),
            *(("2026-07", wiki, 2) for wiki in WIKIS),
        ]

        # A new history alone is enough: edit_hourly follows it.
        site.add_history("nnwiki", "2026-07", "all-time", tsv(event(1), event(2), event(3)))
        next(home.rglob("2026-07.nnwiki.all-time.tsv.bz2")).unlink()
        up.launch_assets(["history"], "2026-07|nnwiki")
        newest = "SELECT sum(edit_count) FROM edit_hourly_latest WHERE wiki_db = 'nnwiki'"
        eventually(lambda: lake.value(newest) == 3, pause=3)

        assert "sewiki" in requests.get(f"{up.web}/explore").text
        with browser_page() as browser:
            browser.goto(f"{up.url}/assets/edit_hourly")
            expect(browser.get_by_text("user_tenure_bucket").first).to_be_visible(timeout=60_000)
        assert {up.final_status(run["id"]) for run in up.runs()} == {"SUCCESS"}
        checks = up.ask(
            """{assetNodes(assetKeys: [{path: ["history"]}, {path: ["edit_hourly"]}]) {
                assetChecksOrError {... on AssetChecks {checks {
                executionForLatestMaterialization {status}}}}}}"""
        )
        statuses = {
            execution["status"]
            for asset in checks
            for check in asset["assetChecksOrError"]["checks"]
            if (execution := check["executionForLatestMaterialization"])
        }
        assert statuses == {"SUCCEEDED"}
    assert (up.process.returncode, up.left_running) == (0, [])


def three_wikis(lake, folder):
    """One with only TSV, one with only XML, and one with both, each of another snapshot."""
    sewiki = xml(page(1, revision(1)), database="sewiki", host="se.wikipedia.org")
    lake.load(
        write(folder / "2026-06.nnwiki.all-time.tsv", tsv(event(1), event(2))),
        write(folder / "dump.xml", xml(page(1, revision(1), revision(2)))),
        write(folder / "2026-07.sewiki.all-time.tsv", tsv(edit(1, wiki_db="sewiki"))),
        write(folder / "sewiki-20260701-pages-meta-history.xml", sewiki),
    )


def shown(up):
    """By asset: how many partitions are materialized, of how many, and its checks' results."""
    nodes = up.ask(
        """{assetNodes {assetKey {path} partitionStats {numMaterialized numPartitions numFailed}
            assetChecksOrError {... on AssetChecks {checks {
                executionForLatestMaterialization {status}}}}}}"""
    )
    return {
        node["assetKey"]["path"][-1]: (
            node["partitionStats"] and tuple(node["partitionStats"].values()),
            {
                (check["executionForLatestMaterialization"] or {}).get("status")
                for check in node["assetChecksOrError"]["checks"]
            },
        )
        for node in nodes
    }


@pytest.mark.deployment
def test_in_chromium_a_backfill_of_everything_fills_every_asset(lake, tmp_path):
    three_wikis(lake, tmp_path)  # With no Dagster folder, as a lake that was restored without it.
    (tmp_path / "2026-06.nnwiki.all-time.tsv").unlink()  # People delete what they have loaded.
    with (
        running(lake.home) as up,
        browser_page(viewport={"width": 2400, "height": 1300}) as browser,
    ):
        eventually(lambda: shown(up)["content_current"][0] == (2, 2, 0), pause=2)
        browser.set_default_timeout(60_000)
        browser.goto(f"{up.url}/asset-groups")
        browser.get_by_role("button", name="Materialize all").click()
        browser.get_by_role("dialog").get_by_text("All", exact=True).click()
        browser.get_by_role("button", name="Launch backfill").click()
        query = "{partitionBackfillsOrError {... on PartitionBackfills {results {status}}}}"
        eventually(lambda: "COMPLETED" in str(up.ask(query)), 900, pause=3)
        assert up.ask(query)["results"] == [{"status": "COMPLETED_SUCCESS"}]

        for asset, (counts, checks) in shown(up).items():
            assert counts is None or counts == (counts[1], counts[1], 0), asset
            assert counts == (0, 0, 0) or asset == "namespaces" or checks <= {"SUCCEEDED"}, asset
        browser.goto(f"{up.url}/locations/wikiedits/asset-groups/edits")
        expect(browser.get_by_text("100% filled")).to_have_count(6, timeout=60_000)
        expect(browser.get_by_text(re.compile(r"^(\d) / \1 Passed$"))).to_have_count(6)

        before = len(up.runs())
        browser.goto(f"{up.url}/assets/edit_hourly?view=checks")
        browser.get_by_role("button", name="Execute all").click()
        eventually(lambda: len(up.runs()) > before, pause=1)
        assert up.final_status(up.runs()[0]["id"]) == "SUCCESS"

        config = {"wiki": "sewiki", "confirm": True}
        dropping = up.launch("drop", {"ops": {"drop_data": {"config": config}}})
        assert up.final_status(dropping) == "SUCCESS"
        assert (shown(up)["history"][0], shown(up)["content_current"][0]) == ((2, 2, 0), (1, 1, 0))

        for header in ({"Host": "rebound.example"}, {"Origin": "http://other.example"}):
            assert requests.post(f"{up.url}/graphql", headers=header).status_code in (400, 403)
        socket = """url => new Promise(done => {
            const socket = new WebSocket(url, "graphql-ws")
            socket.onopen = () => done("open")
            socket.onerror = () => done("refused")
        })"""
        address = f"{up.url.replace('http', 'ws')}/graphql"
        assert browser.evaluate(socket, address) == "open"
        browser.goto(f"{up.web}/openapi.json")
        assert browser.evaluate(socket, address) == "refused"
    assert (up.process.returncode, up.left_running) == (0, [])
    assert "Traceback" not in (tmp_path / "up.log").read_text()


@pytest.mark.deployment
def test_in_chromium_the_daemon_builds_checks_and_shows_what_the_lake_holds(site, stream, tmp_path):
    home, made, is_publishing = tmp_path / "lake", SyntheticStream(), True
    (example,) = re.findall(
        r"```python\n(.*?)```", (PROJECT / "docs/own-tables.md").read_text(), re.S
    )
    write(home / "modules/busiest.py", example)
    write(home / "wikiedits.toml", 'dagster_modules = ["busiest"]')
    for snapshot in SNAPSHOTS:
        site.add_history("nnwiki", snapshot, "all-time", tsv(event(1)))
    for snapshot in SNAPSHOTS:
        wikiedits(home, "build", "nnwiki", "--snapshot", snapshot)
    site.add_history("nnwiki", "2026-08", "all-time", tsv(event(1), event(2)))

    def publish():
        # Almost stale, so that the stream need not stall for five minutes.
        while is_publishing:
            stream.publish(made.change(utc_now() - STALE_AFTER * 0.85, 1, "Frog", editor(1)))
            time.sleep(0.5)

    def shows(path, text):
        browser.goto(f"{up.url}/{path}")
        expect(browser.get_by_text(text).first).to_be_visible(timeout=60_000)

    def runs_of(job):
        return [run for run in up.runs() if run["jobName"] == job]

    Thread(target=publish, daemon=True).start()
    with running(home) as up, browser_page() as browser, open_test_lake(home) as lake:
        # With no click, the new snapshot is built by each asset's own step.
        eventually(lambda: shown(up)["wikistats_monthly"][0] == (3, 3, 0), pause=2)
        built = runs_of("snapshots")[0]
        shows(f"runs/{built['id']}", "wikistats_monthly")
        assert {"key": "wikiedits/reason", "value": "history: TSV files are staged"} in built[
            "tags"
        ]
        eventually(lambda: shown(up)["busiest_wiki"][1] == {"SUCCEEDED"}, pause=2)

        write(home / "tables/totals.sql", "SELECT sum(edit_count) FROM edit_hourly_latest")
        eventually(lambda: "totals" in stored_user_tables(lake.house), pause=1)
        eventually(lambda: lake.rows("FROM my.totals") == [(2,)], pause=1)
        shows("assets/my/totals", "edit_hourly_latest")

        (follower,) = runs_of("follow")
        eventually(lambda: time.time() > follower["startTime"] + 60)
        assert shown(up)["trending_snapshot"][1] == {"SUCCEEDED"}
        shows("locations/wikiedits/asset-groups/live", "2 / 2 Passed")
        is_publishing = False

        # A command's run can be re-executed.
        of_command = runs_of("snapshots")[-1]["id"]
        browser.goto(f"{up.url}/runs/{of_command}")
        browser.get_by_role("button", name="Re-execute all").click(timeout=60_000)
        eventually(lambda: len(runs_of("snapshots")) == 4, pause=1)
        assert up.final_status(runs_of("snapshots")[0]["id"]) == "SUCCESS"

        shows("locations/wikiedits/jobs/drop/playground", "wiki: ")
        dropping = {"ops": {"drop_data": {"config": {"wiki": "nnwiki", "confirm": True}}}}
        assert up.final_status(up.launch("drop", dropping)) == "SUCCESS"
        up.launch("add_wiki", {"ops": {"build_wikis": {"config": {"wikis": ["nnwiki"]}}}})
        eventually(lambda: shown(up)["wikistats_monthly"][0] == (1, 3, 0), pause=2)
        assert {shown(up)[asset][0] for asset in ASSETS} == {(1, 3, 0)}
        shows("assets/history?view=partitions", "Missing (2)")

        eventually(lambda: "FAILED" in shown(up)["trending_snapshot"][1], pause=2)
        time.sleep(SECONDS_BETWEEN_SNAPSHOTS + 5)  # New lists must not reset the warning.
        shows("assets/trending_snapshot?view=checks&checkDetail=stream_lag", "minutes behind")
        assert [run["status"] for run in runs_of("follow")] == ["STARTED"]
        assert "FAILURE" not in {run["status"] for run in up.runs()}
    assert (up.process.returncode, up.left_running) == (0, [])
    assert "Traceback" not in (tmp_path / "up.log").read_text()


def test_the_systemd_unit_starts_and_stops_up_as_the_tests_do():
    unit = ConfigParser()
    unit.read(PROJECT / "deploy/wikiedits.service")
    assert unit["Service"]["ExecStart"].endswith("/bin/wikiedits up")
    assert (unit["Service"]["KillMode"], unit["Service"].get("KillSignal")) == ("mixed", None)
    assert int(unit["Service"]["TimeoutStopSec"]) > SECONDS_TO_STOP
