import gc
import logging
import os
from itertools import zip_longest

import dagster as dg
import pytest
from hypothesis import HealthCheck, settings

from tests.support.dump_site import MockDumpSite
from tests.support.event_stream import MockEventStream
from tests.support.lake import NOWHERE, open_test_lake

settings.register_profile(
    "wikiedits", deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.load_profile("wikiedits")
gc.set_threshold(200_000)  # As the command does.

SLOW_MODULES = (
    *("test_build", "test_fuzz", "test_in_chromium", "test_lost_catalog", "test_maintain"),
    *("test_state_machine", "test_stopping", "test_stored_lakes", "test_wrong_dates"),
)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The slowest start first. A quick one follows each, as a worker takes two at a time."""
    for item in items:
        has_mediawiki = "wiki" in item.fixturenames and item.path.parent.name == "live"
        if has_mediawiki or item.path.stem in SLOW_MODULES:
            item.add_marker(pytest.mark.deployment)
    names = ("test_up.py", "taking_turns", "the_daemon", "test_kills", "tests/live")
    slow = list(dict.fromkeys(item for name in names for item in items if name in item.nodeid))
    quick = [item for item in items if item not in slow]
    items[:] = [item for pair in zip_longest(slow, quick) for item in pair if item]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Would be skipped: {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True, scope="session")
def _loopback_only(tmp_path_factory):
    """No test reaches a real host, or the lake of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("WIKIEDITS_")]:
            patch.delenv(name)
        patch.setenv("WIKIEDITS_HOME", str(tmp_path_factory.mktemp("unused") / "lake"))
        patch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
        patch.setenv("WIKIEDITS_FOLLOW", "")
        for service in ("DUMPS", "STREAM", "PAGEVIEWS", "API"):
            patch.setenv(f"WIKIEDITS_{service}_URL", NOWHERE)
        yield


@pytest.fixture
def lake(tmp_path, caplog):
    caplog.set_level(logging.INFO, "wikiedits")
    with (
        dg.DagsterInstance.ephemeral() as instance,
        open_test_lake(tmp_path / "lake", instance) as lake,
    ):
        yield lake


@pytest.fixture
def site(monkeypatch):
    """Ask for this before `lake`, which reads the settings."""
    with MockDumpSite() as site:
        monkeypatch.setenv("WIKIEDITS_DUMPS_URL", site.url)
        yield site


@pytest.fixture
def stream(monkeypatch):
    """Likewise."""
    with MockEventStream() as stream:
        monkeypatch.setenv("WIKIEDITS_STREAM_URL", stream.url)
        monkeypatch.setenv("WIKIEDITS_FOLLOW", "madewiki")
        yield stream
