"""The routes of the trending API, its feeds, its health check and its page."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import APIRoute

from wikiedits_assets.tables.edit_events.following import is_stale, lags, problems
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS
from wikiedits_assets.tables.trending_snapshot.entries import MAX_HOURS
from wikiedits_assets.tables.trending_snapshot.snapshot import PERIODS
from wikiedits_assets.web.atom import atom_feed, not_held_back
from wikiedits_assets.web.feed import Feed, State
from wikiedits_assets.web.problems import Problem
from wikiedits_assets.web.trending_json import FeedBody, StoriesBody
from wikiedits_assets.web.trending_page import list_page, mistake_page

_HOURS = {str(hours): hours for hours in range(1, MAX_HOURS + 1)}
_LIST_PATHS = (
    "/api/rest_v1/feed/trending/edits/{period}",
    "/api/rest_v1/feed/trending/edits",
    "/{domain}/v1/feed/trending-edits/{period}",
    "/{domain}/v1/feed/trending-edits",
)
_STORY_PATHS = ("/api/rest_v1/feed/trending/stories/{period}", "/api/rest_v1/feed/trending/stories")
_PREFLIGHT = {
    "access-control-allow-origin": "*",
    "access-control-allow-headers": "if-none-match, api-user-agent",
    "access-control-max-age": "86400",
}
_RESPONSES: dict[int | str, dict[str, Any]] = {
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


class _Atom(Response):
    media_type = "application/atom+xml; charset=utf-8"


class _UnparsedRoute(APIRoute):
    """Hands its endpoint the request: FastAPI's own parsing costs more than a cached answer."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def _documented(path: str, body: type) -> dict[str, Any]:
    schemas = {
        "domain": {"type": "string"},
        "period": {"type": "integer", "minimum": 1, "maximum": MAX_HOURS},
    }
    names = [name for name in schemas if f"{{{name}}}" in path]
    parameters = [{"name": n, "in": "path", "required": True, "schema": schemas[n]} for n in names]
    responses = {200: {"model": body}, **_RESPONSES}
    return {"responses": responses, "openapi_extra": {"parameters": parameters}}


def _is_held(request: Request, etag: str) -> bool:
    held = request.headers.get("if-none-match")
    return held is not None and (etag in held or held == "*")


def add_trending_routes(app: FastAPI, feed: Feed) -> None:
    _add_lists(app, feed)
    _add_atom_feeds(app, feed)

    @app.head("/health", include_in_schema=False)
    @app.get("/health", responses={503: {"description": "A followed wiki's events are stale."}})
    async def health() -> JSONResponse:
        """The age of the last event from each followed wiki's source, and why any is failing."""
        checkpoint = (await feed.state()).checkpoint
        lag, causes = lags(feed.settings, checkpoint), problems(feed.settings, checkpoint)
        refused = await run_in_threadpool(feed.refusals)
        status = "stale" if any(map(is_stale, lag.values())) else "ok"
        if any(refusal.is_of_build for refusal in refused.values()):
            status = "refused"
        retries = {wiki: checkpoint.retries[wiki] for wiki in causes if wiki in checkpoint.retries}
        body = {
            "status": status,
            "last_event_age_seconds": {
                wiki: None if age is None else round(age.total_seconds(), 1)
                for wiki, age in lag.items()
            },
            "problems": causes,
            "refusals": {wiki: refusal.reason for wiki, refusal in refused.items()},
            "next_try": {wiki: f"{retry.at:%FT%TZ}" for wiki, retry in retries.items()},
        }
        return JSONResponse(body, 200 if status == "ok" else 503)

    @app.get("/", include_in_schema=False)
    async def page(wiki: str = "", hours: str = "1") -> HTMLResponse:
        state = await feed.state()
        if not state.wikis:
            return list_page(feed.settings, state, ALL_WIKIS, 1, None)
        try:
            name = wiki if wiki == ALL_WIKIS else _wiki(state, wiki or state.default_wiki)
            answer = await feed.answer(state, name, period := _hours(hours))
        except HTTPException as mistake:
            return mistake_page(state, mistake.status_code, mistake.detail)
        return list_page(feed.settings, state, name, period, answer.report)


def _add_lists(app: FastAPI, feed: Feed) -> None:
    async def trending_edits(request: Request) -> Response:
        """The pages trending over the last `period` hours, by default 1.

        `domain` may also be a wiki's name. Without it, the wiki is enwiki if the lake has it.
        """
        state, asked = await feed.state(), request.path_params
        wiki = _wiki(state, asked.get("domain") or state.default_wiki)
        answer = await feed.answer(state, wiki, _hours(asked.get("period", "1")))
        return answer.unchanged if _is_held(request, answer.etag) else answer.whole

    async def trending_stories(request: Request) -> Response:
        """The stories trending on all wikis over the last `period` hours, by default 1."""
        hours = _hours(request.path_params.get("period", "1"))
        answer = await feed.answer(await feed.state(), ALL_WIKIS, hours)
        return answer.unchanged if _is_held(request, answer.etag) else answer.whole

    async def preflight(request: Request) -> Response:
        """A browser asks this before a script may send If-None-Match or Api-User-Agent."""
        state, name = await feed.state(), ALL_WIKIS
        if _STORY_PATHS[1] not in request.url.path:
            name = _wiki(state, request.path_params.get("domain") or state.default_wiki)
        return Response(None, 204, _PREFLIGHT if state.is_public(name) else None)

    routes = (_LIST_PATHS, trending_edits, FeedBody), (_STORY_PATHS, trending_stories, StoriesBody)
    for paths, endpoint, body in routes:
        for path in paths:
            app.router.add_api_route(
                path, endpoint, route_class_override=_UnparsedRoute, **_documented(path, body)
            )
    for path in _LIST_PATHS + _STORY_PATHS:
        app.options(path, include_in_schema=False)(preflight)


def _add_atom_feeds(app: FastAPI, feed: Feed) -> None:
    async def as_atom(request: Request, state: State, name: str, period: str) -> Response:
        if (hours := _HOURS.get(period)) not in PERIODS or not hours:
            raise HTTPException(400, "A feed's period is 1 or 24 hours.")
        now = (await feed.answer(state, name, hours)).report.trending
        announced = not_held_back(await feed.announced(state, name, hours), now)
        page_url = request.base_url.include_query_params(wiki=name, hours=hours)
        body = atom_feed(name, hours, announced, str(request.url), str(page_url))
        headers = state.headers(name, body)
        if _is_held(request, headers["etag"]):
            return Response(None, 304, headers)
        return Response(body, headers=headers, media_type=_Atom.media_type)

    @app.get("/trending.atom", response_class=_Atom)
    async def stories_feed(request: Request, hours: str = "1") -> Response:
        """An entry for each time that a story enters the list of all wikis. `hours` is 1 or 24."""
        return await as_atom(request, await feed.state(), ALL_WIKIS, hours)

    @app.get("/{domain}/trending.atom", response_class=_Atom)
    async def wiki_feed(request: Request, domain: str, hours: str = "1") -> Response:
        """An entry for each time that a page enters one wiki's list. `hours` is 1 or 24."""
        state = await feed.state()
        return await as_atom(request, state, _wiki(state, domain), hours)
