"""The explorer's pages, their downloads, and the chart library."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path

import duckdb
from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse

from resources.errors import UserError, first_line
from wikiedits_assets.explorer import menu
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.periods import GRAINS
from wikiedits_assets.explorer.questions import questions
from wikiedits_assets.explorer.view import LIVE, View, parse_view
from wikiedits_assets.web import explorer_worker
from wikiedits_assets.web.explorer_worker import Worker
from wikiedits_assets.web.pages import render

MAX_CHOICES = 500


def add_explorer_routes(app: FastAPI, worker: Worker) -> None:
    def serve(path: str, job: Callable[[Request, Explorer], Response]) -> None:
        @app.get(path, include_in_schema=False)
        async def route(request: Request) -> Response:
            return await worker.run(partial(job, request), _disconnected(request))

    for path, is_wikistats in (("/explore", False), ("/explore/wikistats", True)):
        serve(path, partial(_page, is_wikistats))
        serve(f"{path}.csv", partial(_download, is_wikistats))
    serve("/explore/values/{column}", _values)

    @app.get("/static/plotly.min.js", include_in_schema=False)
    def chart_library() -> FileResponse:
        path = Path(str(files("plotly")), "package_data", "plotly.min.js")
        return FileResponse(path, headers={"Cache-Control": "max-age=86400"})


async def _disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _page(is_wikistats: bool, request: Request, explorer: Explorer) -> Response:
    view, answer, problem = View(is_wikistats), None, None
    wikis: list[str] = []
    snapshots: list[str] = []
    try:
        with _explained():
            available = explorer.available(is_wikistats)
            wikis, snapshots = available.wikis, available.snapshots
            if wikis:
                view = parse_view(request.query_params.multi_items(), is_wikistats)
                if snapshots == [LIVE] and "snapshot" not in request.query_params:
                    view = replace(view, snapshot=LIVE)
                answer = explorer.answer(view)
    except UserError as error:
        problem = str(error)
    page = render(
        "explorer.html",
        section="wikistats" if is_wikistats else "explore",
        view=view,
        answer=answer,
        problem=problem,
        wikis=wikis,
        snapshots=snapshots,
        questions=questions(view),
        menu=menu,
        grains=GRAINS,
    )
    page.status_code = 400 if problem else 200
    # Plotly styles its charts inline. Scripts stay as restricted as on every page.
    page.headers["Content-Security-Policy"] += "; style-src 'self' 'unsafe-inline'"
    return page


def _download(is_wikistats: bool, request: Request, explorer: Explorer) -> Response:
    view = parse_view(request.query_params.multi_items(), is_wikistats)
    path = explorer.lake.scratch / "download.csv"
    with _explained():
        explorer.save_csv(view, path)
    name = view.measure.name + (f"-by-{view.split.name}" if view.split else "")
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(path.read_bytes(), media_type="text/csv", headers=headers)


def _values(request: Request, explorer: Explorer) -> Response:
    """The tick boxes of a filter whose values only the data can tell."""
    name = request.path_params["column"]
    view = parse_view([*request.query_params.multi_items(), ("filter", name)])
    (chosen,) = (chosen for chosen in view.filters if chosen.dimension.name == name)
    with _explained():
        offered = explorer.commonest(view, chosen.dimension)[:MAX_CHOICES]
    values = dict.fromkeys([*chosen.values, *offered])
    return render("ticks.html", name=name, values=values, ticked=chosen.values)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise UserError(
            f"The query was cancelled after {explorer_worker.MAX_SECONDS} seconds. Choose a "
            "shorter range or fewer wikis, or use wikiedits sql, which has no limit."
        ) from None
    except duckdb.Error as error:
        raise UserError(first_line(error)) from error
