"""Hourly refreshes of live content, at English Wikipedia's pace, against an API on loopback."""

import hashlib
import json
import random
from collections import Counter
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import count
from statistics import mean
from urllib.parse import parse_qsl, urlsplit

from benchmarks.content import WIKI
from benchmarks.in_process import open_pipeline
from benchmarks.measure import WIKIEDITS, command, empty_home, processor_seconds, report, seconds
from benchmarks.xml_inputs import current_pages
from tests.support.building import build_stale
from tests.support.servers import LoopbackServer
from wikiedits_assets.demo.synthetic_events import SyntheticStream, editor
from wikiedits_assets.ingest.live.content import apply_events
from wikiedits_assets.ingest.live.events import store_events
from wikiedits_assets.mediawiki.events.reader import decode
from wikiedits_assets.query.run import run_query
from wikiedits_assets.tables.edit_events.batch import EventBatch

COMPARED = 18
"""Enough refreshes to hold their share of compaction."""


class SyntheticApi(LoopbackServer):
    """Knows the revisions that it made up itself."""

    def __init__(self, pages):
        self.page_count, self.requests = pages, 0
        self.edits, self.moves = pages * 8000 // 500_000, pages * 100 // 500_000
        self.stream, self.dice = SyntheticStream(WIKI), random.Random(1)
        self.titles, self.revisions, self.latest = {}, {}, {}
        self.words = ["".join(self.dice.choices("etaoinshrdlu", k=6)) for _ in range(2000)]

    def title(self, page_id):
        return self.titles.get(page_id, f"Page_{page_id}")

    def an_hour(self, start):
        self.revisions.clear()
        for number in range(self.edits + self.moves):
            page_id, is_move = self.dice.randint(1, self.page_count), number < self.moves
            prior = {"page": {"page_title": self.title(page_id)}} if is_move else {}
            if is_move:
                self.titles[page_id] = f"Moved_{start:%j%H}_{page_id}"
            when = start + timedelta(seconds=number * 0.4)
            kind = "move" if is_move else "edit"
            message = self.stream.change(when, page_id, self.title(page_id), editor(number), kind)
            text = " ".join(self.dice.choices(self.words, k=285))
            facts = {"sha1": hashlib.sha1(text.encode()).hexdigest(), "size": len(text)}
            revision_id = message["revision"]["rev_id"]
            self.latest[page_id] = revision_id
            self.revisions[revision_id] = (
                page_id,
                {
                    "revid": revision_id,
                    "timestamp": message["dt"],
                    "slots": {"main": {"content": text, **facts}},
                    **facts,
                },
            )
            yield from decode(json.dumps(message | {"prior_state": prior}), Counter())

    def answer(self, exchange):
        self.requests += 1
        body = exchange.rfile.read(int(exchange.headers.get("Content-Length", 0))).decode()
        asked = dict(parse_qsl(body or urlsplit(exchange.path).query))
        named = [title for title in asked.get("titles", "").split("|") if title]
        page_ids = [int(title.rpartition("_")[2]) for title in named]
        page_ids = [n for n, title in zip(page_ids, named, strict=True) if self.title(n) == title]
        page_ids += [int(number) for number in asked.get("pageids", "").split("|") if number]
        revision_ids = [int(number) for number in asked.get("revids", "").split("|") if number]
        found = [
            self.revisions[number] for number in revision_ids + [self.latest[n] for n in page_ids]
        ]
        pages = [{"pageid": n, "ns": 0, "title": self.title(n), "revisions": [r]} for n, r in found]
        exchange.reply(200, json.dumps({"query": {"pages": pages}}).encode())


@contextmanager
def live_lake(pages):
    """Gives the time that its dump took to load, its API, and a function for each kind of work."""

    def bring_events():
        batch = EventBatch(list(api.an_hour(datetime(2026, 2, 1) + timedelta(hours=next(hours)))))
        batch.covered = {WIKI: batch.span()}
        store_events(lake, sql, batch)

    def hourly():
        apply_events(pipeline, WIKI)
        build_stale(pipeline, [WIKI])

    def search():
        query = "SELECT count(*) FROM wmf_content.pages WHERE text LIKE '%xyz%'"
        run_query(lake, sql, query).fetchall()

    hours = count()
    with empty_home() as home, SyntheticApi(pages) as api:
        loading = command(WIKIEDITS, "load", current_pages(pages), home=home).seconds
        (home / "wikiedits.toml").write_text(f'[apis]\n{WIKI} = "{api.url}"')
        with open_pipeline(home) as pipeline:
            lake, sql = pipeline.lake, pipeline.duckdb
            yield loading, api, (bring_events, hourly, search)


def one_refresh():
    with live_lake(500_000) as (loading, api, (bring_events, hourly, _)):
        bring_events()
        first = seconds(hourly)
    detail = f"{first:.1f} s against {loading:.1f} s"
    report("An hourly refresh ÷ loading the dump", first / loading, 0.5, detail=detail)
    report("Revisions per API request", (api.edits + api.moves) / api.requests, at_least=40)


def hundred_refreshes():
    """At a tenth of the pages and of the pace. A new lake takes turns with the old one."""

    def an_hour(works):
        return [*map(processor_seconds, works)][1:]

    with live_lake(50_000) as (_, _, old), live_lake(50_000) as (_, _, new):
        for _ in range(100 - COMPARED):
            an_hour(old)
        firsts, lasts = zip(*((an_hour(new), an_hour(old)) for _ in range(COMPARED)), strict=True)
    for number, what in enumerate(("Refresh", "Search of all text")):
        early, late = (mean(hour[number] for hour in hours) for hours in (firsts, lasts))
        detail = f"{late:.2f} against {early:.2f} processor seconds, means of {COMPARED}"
        report(f"{what}, last ÷ first of 100", late / early, 1.5, detail=detail)
