"""The trending API, its health check and its page."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import APIRoute

from wikiedits_assets.notices import in_words
from wikiedits_assets.tables.edit_events.following import is_stale, lags
from wikiedits_assets.tables.trending_snapshot.lists import MAX_HOURS
from wikiedits_assets.times import utc_now
from wikiedits_assets.web.feed import Feed, FeedBody, State
from wikiedits_assets.web.pages import render
from wikiedits_assets.web.problems import Problem

_HOURS = {str(hours): hours for hours in range(1, MAX_HOURS + 1)}
_LIST_PATHS = (
    "/api/rest_v1/feed/trending/edits/{period}",
    "/api/rest_v1/feed/trending/edits",
    "/{domain}/v1/feed/trending-edits/{period}",
    "/{domain}/v1/feed/trending-edits",
)
_PREFLIGHT = {
    "access-control-allow-origin": "*",
    "access-control-allow-headers": "if-none-match, api-user-agent",
    "access-control-max-age": "86400",
}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": FeedBody},
    304: {"description": "The list still has the ETag that was sent."},
    400: {"model": Problem, "description": "The period is not 1 to 24."},
    404: {"model": Problem, "description": "The wiki is not followed."},
}


def _hours(period: str) -> int:
    if period not in _HOURS:
        raise HTTPException(400, f"The period must be a whole number of hours, 1 to {MAX_HOURS}.")
    return _HOURS[period]


def _wiki(state: State, name: str) -> str:
    if name not in state.wikis:
        raise HTTPException(404, f"{name} is not a followed wiki.")
    return state.wikis[name]


class _UnparsedRoute(APIRoute):
    """Hands its endpoint the request: FastAPI's own parsing costs more than a cached answer."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def _documented(path: str) -> dict[str, Any]:
    schemas = {
        "domain": {"type": "string"},
        "period": {"type": "integer", "minimum": 1, "maximum": MAX_HOURS},
    }
    names = [name for name in schemas if f"{{{name}}}" in path]
    parameters = [{"name": n, "in": "path", "required": True, "schema": schemas[n]} for n in names]
    return {"responses": _RESPONSES, "openapi_extra": {"parameters": parameters}}


def add_trending_routes(app: FastAPI, feed: Feed) -> None:
    async def trending_edits(request: Request) -> Response:
        """The pages trending over the last `period` hours, by default 1.

        `domain` may also be a wiki's name. Without it, the wiki is enwiki if the lake has it.
        """
        state, asked = await feed.state(), request.path_params
        wiki = _wiki(state, asked.get("domain") or state.default_wiki)
        answer = await feed.answer(state, wiki, _hours(asked.get("period", "1")))
        held = request.headers.get("if-none-match")
        return answer.unchanged if held and (answer.etag in held or held == "*") else answer.whole

    async def preflight(request: Request) -> Response:
        """A browser asks this before a script may send If-None-Match or Api-User-Agent."""
        state = await feed.state()
        wiki = _wiki(state, request.path_params.get("domain") or state.default_wiki)
        return Response(None, 204, _PREFLIGHT if state.checkpoint.is_public(wiki) else None)

    for path in _LIST_PATHS:
        app.router.add_api_route(
            path, trending_edits, route_class_override=_UnparsedRoute, **_documented(path)
        )
    for path in _LIST_PATHS:
        app.options(path, include_in_schema=False)(preflight)

    @app.head("/health", include_in_schema=False)
    @app.get("/health", responses={503: {"description": "A followed wiki's events are stale."}})
    async def health() -> JSONResponse:
        """The age of the last event from each followed wiki's source."""
        lag = lags(feed.settings, (await feed.state()).checkpoint)
        is_healthy = not any(map(is_stale, lag.values()))
        ages = {
            wiki: None if age is None else round(age.total_seconds(), 1)
            for wiki, age in lag.items()
        }
        body = {"status": "ok" if is_healthy else "stale", "last_event_age_seconds": ages}
        return JSONResponse(body, 200 if is_healthy else 503)

    @app.get("/", include_in_schema=False)
    async def page(wiki: str = "", hours: str = "1") -> HTMLResponse:
        state = await feed.state()
        if not state.wikis:
            return render("trending.html", wikis=[])
        wiki = _wiki(state, wiki or state.default_wiki)
        progress = state.checkpoint.wikis.get(wiki)
        age = utc_now() - progress.watermark if progress else None
        return render(
            "trending.html",
            wikis=sorted(set(state.wikis.values())),
            wiki=wiki,
            hours=_hours(hours),
            trending=(await feed.answer(state, wiki, _hours(hours))).trending,
            progress=progress,
            stale_for=in_words(age) if age and is_stale(age) else None,
        )
