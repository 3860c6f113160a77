"""The web application."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.migrations import AnyFormatLake
from wikiedits_assets.web.explorer_routes import add_explorer_routes
from wikiedits_assets.web.explorer_worker import Worker
from wikiedits_assets.web.feed import Feed
from wikiedits_assets.web.hosts import own_hosts
from wikiedits_assets.web.overview.routes import add_overview_routes
from wikiedits_assets.web.problems import as_problem
from wikiedits_assets.web.text_routes import add_text_routes
from wikiedits_assets.web.trending_routes import add_trending_routes


def create_app(settings: Settings, host: str = "127.0.0.1") -> FastAPI:
    held = ExitStack()
    lake = AnyFormatLake(settings, held.enter_context(scratch_folder(settings.home)))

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
    add_trending_routes(app, Feed(lake))
    add_explorer_routes(app, worker := Worker(settings, held))
    add_overview_routes(app, worker)
    add_text_routes(app, worker)
    app.mount("/static", StaticFiles(packages=[("wikiedits_assets.web", "static")]))
    return app
