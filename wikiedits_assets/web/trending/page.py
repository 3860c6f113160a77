"""The trending page and its timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

from fastapi import HTTPException
from fastapi.responses import HTMLResponse

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.mediawiki.languages import language_tag
from wikiedits_assets.notices import in_words
from wikiedits_assets.query.trending import Report, label, latest_event
from wikiedits_assets.tables.edit_events.following import is_stale
from wikiedits_assets.tables.trending_entries.announcements import Announcement
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS
from wikiedits_assets.tables.trending_snapshot.entries import Language
from wikiedits_assets.tables.trending_snapshot.snapshot import PERIODS
from wikiedits_assets.tables.trending_snapshot.stories import Article
from wikiedits_assets.times import utc_now
from wikiedits_assets.web.demo_hint import demo_command
from wikiedits_assets.web.pages import render
from wikiedits_assets.web.trending.atom import period_in_words
from wikiedits_assets.web.trending.feed import State

_PERIODS = (1, 3, 6, 12, 24)
_Page = TypeVar("_Page", Language, Article)


@dataclass(frozen=True)
class View:
    """One reader's choice of list, with the names and links that the templates need for it."""

    state: State
    name: str
    hours: int = 1
    accept_language: str = ""

    period = staticmethod(period_in_words)

    @property
    def is_of_all(self) -> bool:
        return self.name == ALL_WIKIS

    @property
    def choices(self) -> list[str]:
        return [ALL_WIKIS, *sorted(set(self.state.wikis.values()), key=self.label)]

    @property
    def recorded_hours(self) -> int:
        """The period nearest to this one that has a feed and a timeline."""
        return min(PERIODS, key=lambda hours: abs(hours - self.hours))

    @property
    def feed_url(self) -> str:
        path = "/trending.atom" if self.is_of_all else f"/{self.name}/trending.atom"
        return path if self.recorded_hours == 1 else f"{path}?hours={self.recorded_hours}"

    def url(self, path: str = "/", **changes: object) -> str:
        return f"{path}?{urlencode({'wiki': self.name, 'hours': self.hours, **changes}, safe='*:')}"

    def label(self, wiki: str, briefly: bool = False) -> str:
        return label(self.state.checkpoint, wiki, briefly)

    def tag(self, wiki: str) -> str:
        """Returns the wiki's language tag, which is empty where that is unknown."""
        return (self.state.checkpoint.is_public(wiki) and language_tag(wiki)) or ""

    def heading(self, pages: Sequence[_Page]) -> _Page:
        """Returns the page in the language that the reader likes best, or else the first."""
        own = (page for tag in self._languages for page in pages if self.tag(page.wiki) == tag)
        return next(own, pages[0])

    @cached_property
    def _languages(self) -> list[str]:
        """Browsers list them by preference. `de-CH` also stands for `de`, and `nb` for `no`."""
        tags = (part.split(";")[0].strip().lower() for part in self.accept_language.split(","))
        own = (name for tag in tags if tag for name in (tag, tag.partition("-")[0]))
        return ["no" if name == "nb" else name for name in own]


def list_page(
    settings: Settings, view: View, report: Report | None, at: datetime | None
) -> HTMLResponse:
    """`report` is None where no wiki is followed."""
    age = report and report.coverage and utc_now() - report.coverage.until
    page = _rendered(
        view,
        at=at,
        mistake=None,
        report=report,
        demo=None if report else demo_command(settings),
        stale_for=in_words(age) if age and is_stale(age) else None,
    )
    policy = page.headers["content-security-policy"]
    images = f"img-src {_image_hosts(settings)} "
    page.headers["content-security-policy"] = policy.replace("img-src ", images)
    return page


def mistake_page(state: State, mistake: HTTPException | UserError) -> HTMLResponse:
    words = getattr(mistake, "detail", str(mistake))
    page = _rendered(View(state, state.default_wiki), at=None, mistake=words, report=None)
    page.status_code = getattr(mistake, "status_code", 400)
    return page


def timeline_page(view: View, days: int, announced: Sequence[Announcement]) -> HTMLResponse:
    until = latest_event(view.state.checkpoint, view.name) or utc_now()
    since, step = until - timedelta(days), timedelta(hours=6 if days == 1 else 24)
    last_tick = until - (until - datetime.min) % step
    return render(
        "trending_timeline.html",
        view=view,
        periods=PERIODS,
        days=days,
        since=since,
        until=until,
        ticks=[last_tick - n * step for n in range((until - since) // step)],
        percent=lambda time: round(100 * min(1, max(0, (time - since) / (until - since))), 2),
        stories=[story for story in announced if story.listing.last_dt > since],
    )


def _rendered(view: View, **values: object) -> HTMLResponse:
    return render("trending.html", view=view, periods=sorted({*_PERIODS, view.hours}), **values)


def _image_hosts(settings: Settings) -> str:
    """Thumbnails come from Wikimedia, or from the mirror that stands in for its API."""
    mirror = urlsplit(settings.api_url)
    is_mirror = "{domain}" not in mirror.netloc
    host = mirror.netloc.rpartition("@")[2]
    return "https://*.wikimedia.org" + (f" {mirror.scheme}://{host}" if is_mirror else "")
