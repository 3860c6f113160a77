"""The web application."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import PlainTextResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.query.published import EVERYTHING, Publication
from wikiedits_assets.web.explorer_routes import add_explorer_routes
from wikiedits_assets.web.explorer_worker import Worker
from wikiedits_assets.web.find_routes import add_find_routes
from wikiedits_assets.web.hosts import own_hosts
from wikiedits_assets.web.overview.routes import add_overview_routes
from wikiedits_assets.web.problems import as_problem
from wikiedits_assets.web.serving import Serving, served_as
from wikiedits_assets.web.text_routes import add_text_routes
from wikiedits_assets.web.trending.feed import Feed
from wikiedits_assets.web.trending.routes import add_trending_routes


def create_app(
    settings: Settings,
    host: str = "127.0.0.1",
    publication: Publication = EVERYTHING,
    root_path: str = "",
) -> FastAPI:
    held = ExitStack()
    lake = publication.lake(settings, held.enter_context(scratch_folder(settings.home)))
    serving = Serving(root_path, publication.has_text, lake.offers_trending())

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with held:
            yield

    app = FastAPI(
        title="wikiedits",
        version=version("wikiedits"),
        lifespan=lifespan,
        docs_url=None,  # These two load scripts from the internet.
        redoc_url=None,
        exception_handlers={HTTPException: as_problem, UserError: as_problem},
    )
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=own_hosts(settings, host))
    app.add_middleware(served_as, serving)

    @app.get("/robots.txt", include_in_schema=False)
    async def robots() -> PlainTextResponse:
        return PlainTextResponse(serving.robots_txt())

    if not serving.has_trending:  # Its page would only tell the public to run commands.
        app.add_route("/", lambda request: RedirectResponse("explore"))
    add_trending_routes(app, Feed(lake))
    add_explorer_routes(app, worker := Worker(settings, publication, held))
    add_overview_routes(app, worker)
    add_find_routes(app, worker)
    add_text_routes(app, worker, publication.has_text)
    app.mount("/static", StaticFiles(packages=[("wikiedits_assets.web", "static")]))
    return app
