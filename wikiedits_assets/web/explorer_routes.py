"""The explorer's pages, their downloads, and the chart library."""

import time
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from resources.errors import UserError
from wikiedits_assets.explorer.answers import Answer, Explorer
from wikiedits_assets.explorer.available import FEW_WIKIS, Extent, lacking
from wikiedits_assets.explorer.overview.overview import offered_wikis
from wikiedits_assets.explorer.subjects import Subject
from wikiedits_assets.explorer.views import links, menu, wording
from wikiedits_assets.explorer.views.parsing import Parameters, checked, parse_view
from wikiedits_assets.explorer.views.periods import GRAINS
from wikiedits_assets.explorer.views.questions import questions
from wikiedits_assets.explorer.views.sections import EDITS, SECTIONS, Section
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.web.demo_hint import demo_command
from wikiedits_assets.web.explorer_worker import Worker, explained
from wikiedits_assets.web.pages import download, render, render_answer

IN_PROFILE = 10
"""The rows of each list in a profile. A link leads to the rest."""
LEADERS = 3
"""The editors and the pages that are named above a list of edits."""
SLOW_LIST_SECONDS = 2
"""A slower list has no leaders, since they can take several times as long again."""


def add_explorer_routes(app: FastAPI, worker: Worker) -> None:
    serve = partial(worker.serve, app)
    for section in SECTIONS:
        serve(section.path, partial(_page, section))
        serve(f"{section.path}.csv", partial(_download, section))
        if section.counts_edits:
            serve(f"{section.path}/values/{{column}}", partial(_values, section))
        if not section.subject:
            serve(f"{section.path}/wikis", partial(_wikis, section))

    @app.get("/static/plotly.min.js", include_in_schema=False)
    def chart_library() -> FileResponse:
        path = Path(str(files("plotly")), "package_data", "plotly.min.js")
        return FileResponse(path, headers={"Cache-Control": "max-age=86400"})


def _view(section: Section, request: Request, explorer: Explorer) -> View:
    asked = Parameters(request.query_params.multi_items())
    return explorer.available(section).with_defaults(parse_view(asked, section), asked.given)


def _page(section: Section, request: Request, explorer: Explorer) -> Response:
    if section is EDITS and not request.url.query and offered_wikis(explorer):
        return RedirectResponse("explore/overview")
    view: View | None = None
    subject: Subject | None = None
    answers: list[Answer] = []
    leaders: list[Answer] = []
    extents: list[Extent] = []
    wikis: list[str] = []
    snapshots: list[str] = []
    offered: dict[str, str] = {}
    problem, is_outdated = "", False
    try:
        with explained():
            available = explorer.available(section)
            wikis, snapshots = available.wikis, available.snapshots(View())
            is_outdated = available.stored.exists and bool(available.stored.new_columns)
            if wikis:
                view = _view(section, request, explorer)
                snapshots, extents = available.snapshots(view), available.extents(view)
                offered = questions(view, snapshots, explorer.has_rows)
                view = explorer.titled(view)
                if section.subject:
                    subject = explorer.subject(view)
                    charts = [replace(view, chart=chart, skip=0) for chart in section.charts]
                    answers = [explorer.answer(each, subject, IN_PROFILE) for each in charts]
                else:
                    start = time.monotonic()
                    answers = [explorer.answer(view)]
                    if time.monotonic() - start < SLOW_LIST_SECONDS:
                        leaders = _leaders(explorer, view)
    except UserError as error:
        problem = str(error)
    shown = view or View(section)
    return render_answer(
        "explorer/profile.html" if section.subject and wikis else "explorer/page.html",
        section=EDITS.name if section.counts_edits else section.name,
        view=shown,
        url=view.url() if view else "",
        subject=subject,
        answers=answers,
        leaders=leaders,
        site=explorer.site(extents[0].wiki) if len(extents) == 1 else None,
        lacking=lacking(shown, extents),
        problem=problem,
        is_outdated=is_outdated,
        wikis=wikis,
        has_many_wikis=len(wikis) > FEW_WIKIS,
        chosen_wikis=shown.wikis,
        snapshots=snapshots,
        questions=offered,
        demo=None if wikis else demo_command(explorer.lake.settings),
        menu=menu,
        links=links,
        wording=wording,
        grains=GRAINS,
    )


def _leaders(explorer: Explorer, view: View) -> list[Answer]:
    """Returns the top lists that sum up a list of edits, on its first page."""
    if view.chart != "edits" or view.skip:
        return []
    given = {f"{f.dimension.name}s" for f in view.filters if len(f.values) == 1 and not f.excludes}
    by_edits = replace(view, measure=menu.MEASURES["edits"])
    tops = (links.as_chart(by_edits, chart) for chart in ("editors", "pages") if chart not in given)
    return [explorer.answer(top, at_most=LEADERS) for top in tops]


def _download(section: Section, request: Request, explorer: Explorer) -> Response:
    path = explorer.lake.scratch / "download.csv"
    name = explorer.save_csv(_view(section, request, explorer), path)
    return download(path.read_bytes(), name)


def _values(section: Section, request: Request, explorer: Explorer) -> Response:
    """The tick boxes of a filter whose values only the data can tell."""
    name = checked(request.path_params["column"], [*menu.DIMENSIONS, menu.CATEGORY.name], "column")
    asked = Parameters([*request.query_params.multi_items(), ("filter", name)])
    typed = asked.given.pop("find", [""])[-1]
    view = parse_view(asked, section)
    (chosen,) = (chosen for chosen in view.filters if chosen.dimension.name == name)
    values = dict.fromkeys([*chosen.values, *explorer.commonest(view, chosen.dimension, typed)])
    return render("explorer/ticks.html", name=name, values=values, ticked=chosen.values)


def _wikis(section: Section, request: Request, explorer: Explorer) -> Response:
    """The tick boxes of a lake's many wikis, the chosen ones first."""
    ticked = request.query_params.getlist("wiki")
    wikis = sorted(explorer.available(section).wikis, key=lambda wiki: wiki not in ticked)
    return render("explorer/ticks.html", name="wiki", values=wikis, ticked=ticked)
