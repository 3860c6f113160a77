"""Runs the explorer's work off the event loop, a few jobs at a time, and cancels what overstays."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

import duckdb
from fastapi import FastAPI, Request, Response

from resources.errors import UserError, first_line
from resources.settings import Settings
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.lakehouse.duckdb.session import connect
from wikiedits_assets.lakehouse.scratch import scratch_folder
from wikiedits_assets.query.published import Publication

MAX_SECONDS = 20
MAX_JOBS = 4

_NARROW_IT = "Choose a shorter range or fewer wikis, or use wikiedits sql, which has no limit."

Result = TypeVar("Result")


@contextmanager
def explained(advice: str = _NARROW_IT) -> Iterator[None]:
    """Turns a query's errors into messages for the visitor. `advice` is for one that was slow."""
    try:
        yield
    except (duckdb.InterruptException, TimeoutError):
        raise UserError(f"This was cancelled after {MAX_SECONDS} seconds. {advice}") from None
    except duckdb.Error as error:
        raise UserError(first_line(error)) from error


async def _disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class Worker:
    """Its connections are to one database, so they share one memory limit."""

    def __init__(self, settings: Settings, publication: Publication, held: ExitStack) -> None:
        scratch = held.enter_context(scratch_folder(settings.home))
        database = held.enter_context(connect(settings, scratch))
        # The last to be used is the next, as it has the tables open.
        self._idle = asyncio.LifoQueue[Explorer]()
        for number in range(MAX_JOBS):
            (folder := scratch / f"job-{number}").mkdir()
            connection = held.enter_context(database.cursor())
            # Each names its own views.
            connection.execute(f"ATTACH ':memory:' AS job_{number}; USE job_{number}")
            connection.execute("SET enable_progress_bar = false")
            lake, sql = publication.lake(settings, folder), publication.session(connection)
            self._idle.put_nowait(Explorer(lake, sql))

    def serve(self, app: FastAPI, path: str, job: Callable[[Request, Explorer], Response]) -> None:
        """Adds a route that answers with the job."""

        @app.get(path, include_in_schema=False)
        async def route(request: Request) -> Response:
            with explained():
                return await self._run(partial(job, request), _disconnected(request))

    async def _run(self, job: Callable[[Explorer], Result], abandoned: Awaitable[object]) -> Result:
        """A query that is cancelled raises duckdb.InterruptException inside the job."""
        gone = asyncio.ensure_future(abandoned)
        explorer = await self._idle.get()
        work = asyncio.ensure_future(asyncio.to_thread(job, explorer))
        work.add_done_callback(lambda _: self._idle.put_nowait(explorer))
        try:
            await asyncio.wait([work, gone], timeout=MAX_SECONDS, return_when="FIRST_COMPLETED")
        finally:
            gone.cancel()
            while not work.done():  # Again and again, since the job may be between queries.
                explorer.sql.connection.interrupt()
                await asyncio.wait([work], timeout=0.02)
        return work.result()
