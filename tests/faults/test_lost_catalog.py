"""A PostgreSQL catalog that goes away in the middle of a run."""

import random
import select
import socket
import socketserver
from contextlib import contextmanager, suppress
from threading import Thread
from urllib.parse import urlsplit

import pytest

from tests.faults.conftest import FAULTS
from tests.faults.work import assert_before_or_after, history_dump
from tests.support.cluster import postgres
from tests.support.lake import open_test_lake
from wikiedits_assets.cli.app import for_the_user


class Relay(socketserver.BaseRequestHandler):
    """Passes on requests until there have been `limit`. The last arrives, but gets no answer."""

    def handle(self):
        line, client = self.server, self.request
        with suppress(OSError), socket.create_connection(line.target) as database:
            while True:
                (source, *_), _, _ = select.select([client, database], [], [])
                if not (data := source.recv(2**16)) or len(line.requests) >= line.limit:
                    return
                line.requests += [data] if source is client else []
                (database if source is client else client).sendall(data)


@contextmanager
def line_to(port):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as line:
        line.daemon_threads = True
        line.target, line.requests, line.limit = ("127.0.0.1", port), [], float("inf")
        Thread(target=line.serve_forever, args=[0.02], daemon=True).start()
        yield line
        line.shutdown()


def test_the_line_is_cut_at_a_commit_and_at_random_moments(lake, tmp_path, monkeypatch):
    def load(dump, limit=float("inf")):
        line.requests, line.limit = [], limit
        try:
            shared.load(dump)
        finally:
            line.limit = float("inf")

    dumps = [history_dump(tmp_path, month) for month in ("2026-04", "2026-07")]
    with postgres() as url, line_to(port := urlsplit(url).port) as line:
        url = url.replace(f":{port}/", f":{line.server_address[1]}/")
        monkeypatch.setenv("WIKIEDITS_CATALOG_URI", url)
        with open_test_lake(tmp_path / "shared", lake.runner.instance) as shared:
            states = []
            for dump in dumps:
                load(dump)
                requests = list(line.requests)
                states.append(shared.contents())
            update = next(n for n, data in enumerate(requests) if b"UPDATE iceberg_" in data)
            commit = next(n for n, data in enumerate(requests) if n > update and b"COMMIT" in data)
            limits = [commit + 1, *random.Random(1).sample(range(len(requests)), FAULTS)]
            for number, limit in enumerate(limits):
                after, before = states[number % 2], states[1 - number % 2]
                with pytest.raises(Exception) as failure:  # noqa: PT011, as its message is checked
                    load(dumps[number % 2], limit)
                assert "connection" in for_the_user(failure.value)
                assert_before_or_after(shared.contents(), before, after)
                load(dumps[number % 2])
                assert shared.contents() == after
    print(f"Lost catalogs: {len(limits)}")
