"""Sources that read a wiki's recent changes: to follow it, and to catch up with its dump."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from threading import Event as Signal

from resources.action_api import ActionApi, SwitchedOffError, api_time
from resources.event_stream import EventStream
from wikiedits_assets.ingest.live.follower import Deliver, Source
from wikiedits_assets.ingest.live.retries import Retrying
from wikiedits_assets.ingest.live.stream import WARM_UP, StreamSource
from wikiedits_assets.inputs.apis import api_of, is_namesake
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.api.recent_changes import RecentChanges
from wikiedits_assets.mediawiki.api.site_info import site_info
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.edit_events.batch import EventBatch
from wikiedits_assets.tables.edit_events.checkpoint import Gap
from wikiedits_assets.tables.edit_events.following import events_checkpoint, streamed
from wikiedits_assets.tables.edit_hourly_live.coverage import ends_of_dumps
from wikiedits_assets.times import parsed_time, utc_now

SECONDS_BETWEEN_POLLS = 10
SECONDS_BETWEEN_CATCH_UPS = 30
OVERLAP = timedelta(minutes=10)
"""Rows can land late, and are tagged as reverted later still."""


def sources_for(lake: Lakehouse, stream: EventStream) -> list[Source]:
    polled, on_stream = list(lake.settings.apis), streamed(lake.settings)
    if namesakes := [wiki for wiki in on_stream if is_namesake(lake, wiki)]:
        notices.warning(f"The lake's {namesakes[0]} is not Wikimedia's. Follow it with --api URL.")
        on_stream = [wiki for wiki in on_stream if wiki not in namesakes]
    sources: list[Source] = [Retrying(lake, [wiki], Polling(lake, wiki)) for wiki in polled]
    sources += [Retrying(lake, [], CatchingUp(lake, wiki)) for wiki in polled + on_stream]
    if on_stream:
        source = StreamSource(stream, on_stream, events_checkpoint(lake))
        sources.append(Retrying(lake, on_stream, source))
    return sources


@dataclass
class Polling:
    lake: Lakehouse
    wiki: str

    def read(self, deliver: Deliver, stop: Signal) -> None:
        with api_of(self.lake, self.wiki) as api:
            site, progress = site_info(api), events_checkpoint(self.lake).wikis.get(self.wiki)
            changes = RecentChanges(api, self.wiki, site)
            start = watermark = progress.watermark if progress else site.now - WARM_UP
            gaps = [(self.wiki, gap) for gap in _forgotten(api, start)] if progress else []
            while not stop.is_set():
                for events, reply in changes.pages(watermark - OVERLAP):
                    times = [parsed_time(row["timestamp"]) for row in reply["recentchanges"]]
                    is_last = not (times and reply["resume"])
                    watermark = max(watermark, parsed_time(reply["now"]) if is_last else times[-1])
                    batch = EventBatch(events, covered={self.wiki: (start, watermark)}, gaps=gaps)
                    batch.domains[self.wiki] = site.domain
                    deliver(batch)
                    if stop.is_set():
                        return
                stop.wait(SECONDS_BETWEEN_POLLS)


@dataclass
class CatchingUp:
    """Goes back from the first event to the dump, so that what is covered stays one span."""

    lake: Lakehouse
    wiki: str

    def read(self, deliver: Deliver, stop: Signal) -> None:
        reached, filled = datetime.max, []
        while not stop.is_set():
            progress = events_checkpoint(self.lake).wikis.get(self.wiki)
            end = ends_of_dumps(self.lake).get(self.wiki)
            if progress and end:
                end = max(end, utc_now() - timedelta(self.lake.settings.event_retention_days))
                if end < (since := min(reached, progress.since)):
                    self._fetch(Gap(since=end, until=since), deliver, stop)
                    reached = end
            for gap in progress.gaps if progress else ():
                if end and gap.until > end and not gap.is_final and gap not in filled:
                    self._fetch(gap, deliver, stop)
                    filled.append(gap)
            stop.wait(SECONDS_BETWEEN_CATCH_UPS if progress else 1)

    def _fetch(self, span: Gap, deliver: Deliver, stop: Signal) -> None:
        with api_of(self.lake, self.wiki) as api:
            site = site_info(api)  # Through a mirror it may give another domain than the stream.
            domain = events_checkpoint(self.lake).domain(self.wiki) or site.domain
            changes = RecentChanges(api, self.wiki, replace(site, domain=domain))
            for events, reply in changes.pages(span.until, span.since):
                if stop.is_set():
                    return
                rows = reply["recentchanges"]
                # More of the oldest row's second may be in the next reply.
                oldest = (
                    parsed_time(rows[-1]["timestamp"]) + timedelta(seconds=1)
                    if rows
                    else span.until
                )
                deliver(
                    EventBatch(events, covered={self.wiki: (min(oldest, span.until), span.until)})
                )
            lost = [
                Gap(since=gap.since, until=min(gap.until, span.until), is_final=True)
                for gap in _forgotten(api, span.since)
            ]
        for gap in lost:
            notices.warning(
                f"{self.wiki} no longer lists the changes of {gap}. Only a dump has them."
            )
        covered, gaps = {self.wiki: (span.since, span.until)}, [(self.wiki, gap) for gap in lost]
        deliver(EventBatch(covered=covered, filled=[(self.wiki, span)], gaps=gaps))


def _forgotten(api: ActionApi, since: datetime) -> list[Gap]:
    """The span from `since` to the oldest recent change, if the wiki was edited in it."""
    reply = next(api.query(list="recentchanges", rcdir="newer", rclimit=1))
    oldest = parsed_time(
        reply["recentchanges"][0]["timestamp"] if reply["recentchanges"] else reply["now"]
    )
    first, last = since + timedelta(seconds=1), oldest - timedelta(seconds=1)
    edits = api.listed("allrevisions", arvstart=api_time(last), arvend=api_time(first), arvlimit=1)
    try:
        was_edited = first <= last and any(edits)
    except SwitchedOffError:
        was_edited = True
    return [Gap(since=since, until=oldest, is_final=True)] if was_edited else []
