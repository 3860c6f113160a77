"""Replaying, following and serving events. `api` needs wrk."""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from statistics import mean
from threading import Thread

import requests
import uvicorn
from fastapi import Response

from benchmarks.measure import (
    NOWHERE,
    WIKIEDITS,
    between_peers,
    command,
    empty_home,
    in_empty_lake,
    made_once,
    processor_seconds,
    report,
)
from resources.settings import load_settings
from tests.support.deployment import running
from tests.support.event_stream import MockEventStream, jsonl
from tests.support.lake import eventually
from tests.support.servers import free_port
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor, synthetic_afternoon
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.ingest.live.trending import from_stored_events
from wikiedits_assets.mediawiki.events.reader import decode
from wikiedits_assets.query.run import open_lake
from wikiedits_assets.query.trending import announced, tracked_for
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.following import events_checkpoint
from wikiedits_assets.times import utc_now
from wikiedits_assets.web.app import create_app

START = datetime(2026, 8, 1)
_BARE_LOOP = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def busy_wiki(seconds_apart=0.5):
    """Edits without end, two a second as on English Wikipedia, a few pages getting many."""
    made = SyntheticStream()
    for number in range(sys.maxsize):
        page_id = 1 + int(200_000 * made.dice.random() ** 3)
        when = START + timedelta(seconds=number * seconds_apart)
        yield made.change(when, page_id, f"Page {page_id}", editor(made.dice.randrange(20_000)))


def replay():
    def write(path):
        with path.open("w") as file:
            file.writelines(f"{json.dumps(event)}\n" for event in islice(busy_wiki(), 1_000_000))

    recording = made_once("events/million.jsonl", write)
    ours, peer = between_peers(
        partial(in_empty_lake, "replay", recording), sys.executable, "-c", _BARE_LOOP, recording
    )
    detail = f"{ours.seconds:.1f} s against {peer:.1f} s"
    report("`replay` of a million events ÷ `json.loads`", ours.seconds / peer, 2, detail=detail)
    report("Its peak memory, MiB", ours.peak_mib, 1024)


def latency():
    """An event a second, through `up`. A cut ends the connection, and a new setting the run."""
    made, sent, delays = SyntheticStream(), [], []

    def publish():
        while not stream.stopping.wait(1):
            stream.publish(made.change(utc_now(), 1, "News", editor(len(sent))))
            sent.append(time.monotonic())

    def served():
        with suppress(requests.ConnectionError):
            pages = requests.get(f"{up.web}/madewiki/v1/feed/trending-edits/1").json()["pages"]
            return pages[0]["totalEdits"] if pages else 0

    def watch(seconds):
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            delays.extend(time.monotonic() - when for when in sent[len(delays) : served()])
            time.sleep(0.2)

    with MockEventStream() as stream, empty_home() as folder:
        os.environ.update(WIKIEDITS_STREAM_URL=stream.url, WIKIEDITS_FOLLOW="madewiki")
        os.environ.update(
            WIKIEDITS_DUMPS_URL=NOWHERE, WIKIEDITS_API_URL=NOWHERE, WIKIEDITS_PAGEVIEWS_URL=""
        )
        Thread(target=publish, daemon=True).start()
        with running(folder / "lake") as up:
            delays += [0] * eventually(served)
            watch(30)
            steady = max(delays[-15:])
            stream.faults = [503] * 5
            stream.cut()
            watch(30)
            (folder / "lake" / "wikiedits.toml").write_text('contact = "bench@example.org"')
            watch(60)
            assert len([run for run in up.runs() if run["jobName"] == "follow"]) == 2
            delays += [time.monotonic() - when for when in sent[len(delays) :]]
    report("Longest time from event to API, seconds", steady, 30)
    report("The same across refusals and a change of runs", max(delays), 30)


def feed():
    """A week at a fifth of English Wikipedia's pace, with lists made every four hours."""
    events = busy_wiki(seconds_apart=2.5)
    with empty_home() as home, open_lake(load_settings(home)) as (lake, sql):
        for _ in range(7 * 6):
            messages = map(json.dumps, islice(events, 5760))
            batch = EventBatch([event for m in messages for event in decode(m, Counter())])
            batch.covered = {"madewiki": (START, batch.span()[1])}
            store_events(lake, sql, batch)
            from_stored_events(lake, sql)
        given = lake, sql, events_checkpoint(lake), "madewiki"
        ours = min(processor_seconds(announced, *given, 1) for _ in range(3))
        peer = min(processor_seconds(lambda: tracked_for(*given).list_for(1)) for _ in range(3))
    detail = f"{ours:.2f} against {peer:.2f} processor seconds"
    report("A week's feed and timeline ÷ the list of now", ours / peer, 3, detail=detail)


def cached_answers():
    def requests_per_second(path):
        output = subprocess.check_output(["wrk", "-t1", "-c8", "-d3", url + path], text=True)
        assert "Non-2xx" not in output
        return float(re.search(r"Requests/sec:\s+(\S+)", output)[1])

    async def empty():
        return Response()

    with empty_home() as home:
        command(
            WIKIEDITS, "replay", jsonl(home / "events.jsonl", synthetic_afternoon(START)), home=home
        )
        app = create_app(load_settings(home))
        app.get("/empty")(empty)
        app.router.routes.insert(0, app.router.routes.pop())  # Matched first, to its advantage.
        url = f"http://127.0.0.1:{(port := free_port())}"
        server = uvicorn.Server(uvicorn.Config(app, port=port, log_level="warning"))
        (thread := Thread(target=server.run)).start()
        eventually(lambda: server.started)
        paths = ("/api/rest_v1/feed/trending/edits/1", "/empty")
        requests.get(url + paths[0])
        ours, peer = map(
            mean, zip(*(map(requests_per_second, paths) for _ in range(3)), strict=True)
        )
        server.should_exit = True
        thread.join()
    detail = f"{ours:,.0f} against {peer:,.0f} requests a second"
    report("Cached answers ÷ an empty route", ours / peer, at_least=0.8, detail=detail)
