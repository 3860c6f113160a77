"""Serves the overview, and its reports as downloads."""

from functools import partial

from fastapi import FastAPI, Request, Response

from resources.errors import UserError
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.overview.overview import PATH, offered_wikis, overview, url_of
from wikiedits_assets.explorer.overview.upkeep import backlogs
from wikiedits_assets.explorer.views.parsing import Parameters, checked
from wikiedits_assets.explorer.views.sections import EDITS
from wikiedits_assets.web.demo_hint import demo_command
from wikiedits_assets.web.explorer_worker import Worker, explained
from wikiedits_assets.web.overview.reports import FORMATS, report
from wikiedits_assets.web.pages import download, render, render_answer


def add_overview_routes(app: FastAPI, worker: Worker) -> None:
    worker.serve(app, PATH, _page)
    worker.serve(app, f"{PATH}/upkeep", _upkeep)
    for suffix in FORMATS:
        worker.serve(app, PATH + suffix, partial(_download, suffix))


def _asked(request: Request, wikis: list[str]) -> tuple[str, str]:
    """Returns the wiki and the month. Of several wikis, as other pages take, it is the first."""
    asked = Parameters(request.query_params.multi_items())
    asked.refuse_all_but("wiki", "month")
    return next(iter(asked.every("wiki") or wikis), ""), asked.one("month")


def _page(request: Request, explorer: Explorer) -> Response:
    wikis = offered_wikis(explorer)
    wiki, found, problem = "", None, ""
    try:
        wiki, month = _asked(request, wikis)
        with explained("wikiedits report has no limit."):
            found = overview(explorer, wiki, month) if wiki else None
    except UserError as error:
        problem = str(error)
    return render_answer(
        "overview/page.html",
        section="overview",
        overview=found,
        problem=problem,
        wiki=wiki,
        wikis=wikis,
        chosen_wikis=[wiki] if wiki in wikis else [],
        demo=None if wikis else demo_command(explorer.lake.settings),
        has_links=wiki in explorer.available(EDITS).with_links,
        url_of=url_of,
        is_report=False,
    )


def _upkeep(request: Request, explorer: Explorer) -> Response:
    """Gives the part of the page that is read from the links."""
    wikis = offered_wikis(explorer)
    wiki = checked(_asked(request, wikis)[0], wikis, "wiki")
    return render("overview/upkeep.html", backlogs=backlogs(explorer, wiki), is_report=False)


def _download(suffix: str, request: Request, explorer: Explorer) -> Response:
    found = overview(explorer, *_asked(request, offered_wikis(explorer)))
    name = f"{found.wiki}-{found.month}{suffix}"
    return download(report(explorer, found, suffix), name, FORMATS[suffix])
