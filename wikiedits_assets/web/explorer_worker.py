"""Runs the explorer's work off the event loop, one job at a time, and cancels what overstays."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import TypeVar

from fastapi import Request

from resources.settings import Settings
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.query.run import open_lake

MAX_SECONDS = 20

Result = TypeVar("Result")


async def disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class Worker:
    """With one connection, the explorer stays within one memory limit however many use it."""

    def __init__(self, settings: Settings, held: ExitStack) -> None:
        self._explorer = Explorer(*held.enter_context(open_lake(settings)))
        self._turn = asyncio.Lock()

    async def run(self, job: Callable[[Explorer], Result], abandoned: Awaitable[object]) -> Result:
        """A query that is cancelled raises duckdb.InterruptException inside the job."""
        gone = asyncio.ensure_future(abandoned)
        async with self._turn:
            work = asyncio.ensure_future(asyncio.to_thread(job, self._explorer))
            try:
                await asyncio.wait([work, gone], timeout=MAX_SECONDS, return_when="FIRST_COMPLETED")
            finally:
                gone.cancel()
                while not work.done():  # Again and again, since the job may be between queries.
                    self._explorer.sql.connection.interrupt()
                    await asyncio.wait([work], timeout=0.02)
            return work.result()
