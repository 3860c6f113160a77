"""The routes of the trending API, its feeds, its health check and its pages."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import APIRoute

from resources.errors import UserError
from wikiedits_assets.query.trending import label
from wikiedits_assets.tables.edit_events.following import is_stale, lags
from wikiedits_assets.tables.trending_entries.table import ALL_WIKIS
from wikiedits_assets.tables.trending_snapshot.entries import MAX_HOURS
from wikiedits_assets.tables.trending_snapshot.snapshot import PERIODS
from wikiedits_assets.times import parsed_time
from wikiedits_assets.web.problems import Problem
from wikiedits_assets.web.trending.atom import atom_feed
from wikiedits_assets.web.trending.bodies import FeedBody, StoriesBody
from wikiedits_assets.web.trending.feed import Feed, State
from wikiedits_assets.web.trending.page import View, list_page, mistake_page, timeline_page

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
    400: {"model": Problem, "description": "The period is not 1 to 24, or `at` is not a time."},
    404: {"model": Problem, "description": "The wiki is not followed."},
}


def _hours(period: str) -> int:
    if period not in _HOURS:
        raise HTTPException(400, f"The period must be a whole number of hours, 1 to {MAX_HOURS}.")
    return _HOURS[period]


def _recorded_hours(period: str) -> int:
    if (hours := _HOURS.get(period, 0)) not in PERIODS:
        raise HTTPException(400, "The period of a feed or a timeline is 1 or 24 hours.")
    return hours


def _at(request: Request) -> datetime | None:
    text = request.scope["query_string"] and request.query_params.get("at")
    # The + of a time zone arrives as a space, unless it was escaped.
    return parsed_time(re.sub(r"(:\d\d(?:\.\d+)?) (?=\d)", r"\1+", text)) if text else None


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
    about = "The list of this time, in UTC unless it names a zone."
    at = {"type": "string", "format": "date-time"}
    parameters.append({"name": "at", "in": "query", "description": about, "schema": at})
    responses = {200: {"model": body}, **_RESPONSES}
    return {"responses": responses, "openapi_extra": {"parameters": parameters}}


def _is_held(request: Request, etag: str) -> bool:
    held = request.headers.get("if-none-match")
    return held is not None and (etag in held or held == "*")


def add_trending_routes(app: FastAPI, feed: Feed) -> None:
    _add_lists(app, feed)
    _add_atom_feeds(app, feed)
    _add_pages(app, feed)

    @app.head("/health", include_in_schema=False)
    @app.get("/health", responses={503: {"description": "A followed wiki is stale or failing."}})
    async def health() -> JSONResponse:
        """The age of the last event from each followed wiki's source, and why any is failing."""
        state = await feed.state()
        checkpoint, lag = state.checkpoint, lags(feed.settings, state.checkpoint)
        causes = {one.wiki: one.cause for one in state.troubles if one.kind != "page_api"}
        refused = await run_in_threadpool(feed.refusals)
        statuses = {
            "refused": any(refusal.is_of_build for refusal in refused.values()),
            "stale": any(map(is_stale, lag.values())),
            "failing": any(trouble.kind == "failing" for trouble in state.troubles),
            "degraded": state.troubles,
        }
        status = next((name for name, holds in statuses.items() if holds), "ok")
        retries = {wiki: checkpoint.retries[wiki] for wiki in causes if wiki in checkpoint.retries}
        body = {
            "status": status,
            "last_event_age_seconds": {
                wiki: None if age is None else round(age.total_seconds(), 1)
                for wiki, age in lag.items()
            },
            "problems": causes,
            "page_api_problems": {t.wiki: t.cause for t in state.troubles if t.kind == "page_api"},
            "refusals": {wiki: refusal.reason for wiki, refusal in refused.items()},
            "next_try": {wiki: f"{retry.at:%FT%TZ}" for wiki, retry in retries.items()},
        }
        return JSONResponse(body, 200 if status in ("ok", "degraded") else 503)


def _add_pages(app: FastAPI, feed: Feed) -> None:
    def view_of(request: Request, state: State, wiki: str, hours: int) -> View:
        name = wiki if wiki == ALL_WIKIS else _wiki(state, wiki or state.default_wiki)
        return View(state, name, hours, request.headers.get("accept-language", ""))

    @app.get("/", include_in_schema=False)
    async def page(request: Request, wiki: str = "", hours: str = "1") -> HTMLResponse:
        state = await feed.state()
        if not state.wikis:
            return list_page(feed.settings, View(state, ALL_WIKIS), None, None)
        try:
            view, at = view_of(request, state, wiki, _hours(hours)), _at(request)
            answer = await feed.answer(state, view.name, view.hours, at)
        except (HTTPException, UserError) as mistake:
            return mistake_page(state, mistake)
        return list_page(feed.settings, view, answer.report, at)

    @app.get("/timeline", include_in_schema=False)
    async def timeline(
        request: Request, wiki: str = "", hours: str = "1", days: str = "1"
    ) -> HTMLResponse:
        state = await feed.state()
        if not state.wikis:
            return list_page(feed.settings, View(state, ALL_WIKIS), None, None)
        try:
            view = view_of(request, state, wiki, _recorded_hours(hours))
            if days not in ("1", "7"):
                raise HTTPException(400, "A timeline covers 1 or 7 days.")
        except HTTPException as mistake:
            return mistake_page(state, mistake)
        return timeline_page(view, int(days), await feed.announced(state, view.name, view.hours))


def _add_lists(app: FastAPI, feed: Feed) -> None:
    async def trending_edits(request: Request) -> Response:
        """The pages trending over the last `period` hours, by default 1.

        `domain` may also be a wiki's name. Without it, the wiki is enwiki if the lake has it.
        """
        state, asked = await feed.state(), request.path_params
        wiki = _wiki(state, asked.get("domain") or state.default_wiki)
        answer = await feed.answer(state, wiki, _hours(asked.get("period", "1")), _at(request))
        return answer.unchanged if _is_held(request, answer.etag) else answer.whole

    async def trending_stories(request: Request) -> Response:
        """The stories trending on all wikis over the last `period` hours, by default 1."""
        hours = _hours(request.path_params.get("period", "1"))
        answer = await feed.answer(await feed.state(), ALL_WIKIS, hours, _at(request))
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
        announced = await feed.announced(state, name, hours := _recorded_hours(period))
        page_url = request.base_url.include_query_params(wiki=name, hours=hours)
        names = partial(label, state.checkpoint)
        body = atom_feed(name, hours, announced, names, str(request.url), str(page_url))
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
