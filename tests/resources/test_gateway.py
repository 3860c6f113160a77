import subprocess
import sys
import time
from itertools import pairwise

import pytest

from resources.gateway import rate_limit
from resources.http import http_session
from resources.settings import Settings
from tests.support.servers import LoopbackServer

CLIENT = """
import sys
from pathlib import Path
from resources.action_api import ActionApi
from resources.gateway import RateLimit
api = ActionApi(sys.argv[1], "", limit=RateLimit(Path(sys.argv[2]), 600))
print(flush=True)
input()
for _ in range(4):
    next(api.query())
"""


class Slow(LoopbackServer):
    def __init__(self, seconds):
        self.seconds, self.spans = seconds, []

    def answer(self, exchange):
        start = time.monotonic()
        time.sleep(self.seconds)
        self.spans.append((start, time.monotonic()))
        exchange.reply(200, b'{"query": {}}')


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_processes_share_one_limit_and_go_one_at_a_time(tmp_path, seconds):
    with Slow(seconds) as server:
        command = [sys.executable, "-c", CLIENT, server.url, tmp_path]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as two:
            assert one.stdout.readline() == two.stdout.readline() == b"\n"
            began = time.monotonic()
            for client in (one, two):
                client.stdin.write(b"\n")
                client.stdin.flush()
    spans = sorted(server.spans)
    assert len(spans) == 8
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans))
    assert spans[-1][0] - began > 7 * 0.09


@pytest.mark.parametrize(
    ("contact", "is_quick"),
    [
        ("ann@pond.test", True),
        ("https://pond.test/ann", True),
        ("[[User:Ann B]]", True),
        ("wikipedia:nn; User:Ann", True),
        ("User:Ann", False),
        ("ann at pond.test", False),
        ("YOUR-EMAIL", False),
        ("you@example.org", False),
    ],
)
def test_only_a_contact_that_the_gateway_knows_raises_the_pace(contact, is_quick, caplog):
    limit = rate_limit(Settings(contact=contact), "https://nn.wikipedia.org/w/api.php")
    assert (limit.requests_per_minute > 10) == is_quick
    assert ("Set WIKIEDITS_CONTACT" in caplog.text) != is_quick
    assert "example" not in http_session(contact).headers["User-Agent"]


def test_the_limit_covers_all_of_wikimedia_and_no_other_host(tmp_path):
    settings = Settings(home=tmp_path)
    hosts = ("nn.wikipedia.org", "www.wikidata.org", "wikimedia.org", "wikisource.org")
    (limit,) = {rate_limit(settings, f"https://{host}/w/api.php") for host in hosts}
    assert limit.requests_per_minute < 10
    assert rate_limit(settings, "https://notwikipedia.org/w/api.php") is None
