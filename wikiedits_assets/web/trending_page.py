"""The trending page."""

from datetime import timedelta
from urllib.parse import urlsplit

from fastapi.responses import HTMLResponse

from resources.settings import Settings
from wikiedits_assets.notices import in_words
from wikiedits_assets.query.trending import Report
from wikiedits_assets.tables.edit_events.following import followed, is_stale, problems
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS
from wikiedits_assets.times import utc_now
from wikiedits_assets.web.demo_hint import demo_command
from wikiedits_assets.web.feed import State
from wikiedits_assets.web.pages import render

_PERIODS = (1, 3, 6, 12, 24)


def list_page(
    settings: Settings, state: State, name: str, hours: int, report: Report | None
) -> HTMLResponse:
    """`report` is None where no wiki is followed."""
    coverage = report and report.coverage
    age = coverage and utc_now() - coverage.until
    wikis = [wiki for wiki in followed(settings) if name in (wiki, ALL_WIKIS)]
    causes = problems(settings, state.checkpoint)
    failing: dict[str, list[str]] = {}
    for wiki in wikis:
        if wiki in causes:
            failing.setdefault(causes[wiki], []).append(wiki)
    page = _rendered(
        state,
        name,
        hours,
        mistake=None,
        report=report,
        demo=None if report else demo_command(settings),
        failing=failing,
        stale_for=in_words(age) if age and is_stale(age) else None,
        is_live=bool(coverage and coverage.is_complete and wikis and not failing),
        middle=coverage and coverage.until - timedelta(hours=hours / 2),
    )
    policy = page.headers["content-security-policy"]
    images = f"img-src {_image_hosts(settings)} "
    page.headers["content-security-policy"] = policy.replace("img-src ", images)
    return page


def mistake_page(state: State, status: int, mistake: str) -> HTMLResponse:
    page = _rendered(state, state.default_wiki, 1, mistake=mistake, report=None)
    page.status_code = status
    return page


def _rendered(state: State, name: str, hours: int, **values: object) -> HTMLResponse:
    feed = "/trending.atom" if name == ALL_WIKIS else f"/{name}/trending.atom"
    return render(
        "trending.html",
        wikis=sorted(set(state.wikis.values())),
        name=name,
        all_wikis=ALL_WIKIS,
        hours=hours,
        periods=sorted({*_PERIODS, hours}),
        feed_url=feed + ("?hours=24" if hours == 24 else ""),
        **values,
    )


def _image_hosts(settings: Settings) -> str:
    """Thumbnails come from Wikimedia, or from the mirror that stands in for its API."""
    mirror = urlsplit(settings.api_url)
    is_mirror = "{domain}" not in mirror.netloc
    host = mirror.netloc.rpartition("@")[2]
    return "https://*.wikimedia.org" + (f" {mirror.scheme}://{host}" if is_mirror else "")
