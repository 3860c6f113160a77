"""The search box's page of results, and its suggestions."""

from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from resources.errors import UserError
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.available import FEW_WIKIS
from wikiedits_assets.explorer.finding import Found, find
from wikiedits_assets.explorer.text.phrase_search import unquoted, wikis_with_text
from wikiedits_assets.explorer.views.sections import EDITS
from wikiedits_assets.web.explorer_worker import Worker, explained
from wikiedits_assets.web.pages import render, render_answer
from wikiedits_assets.web.serving import SERVING

LISTED, SUGGESTED = 20, 8


def add_find_routes(app: FastAPI, worker: Worker) -> None:
    worker.serve(app, "/explore/find", _page)
    worker.serve(app, "/explore/find/suggestions", _suggestions)


def _typed(request: Request) -> str:
    return " ".join(request.query_params.get("q", "").replace("\0", " ").split())


def _wikis(request: Request, explorer: Explorer) -> list[str]:
    """Returns those that are named, or else all of a lake that has only a few."""
    available = explorer.available(EDITS)
    named = {available.checked_wiki(wiki) for wiki in request.query_params.getlist("wiki") if wiki}
    if len(wikis := sorted(named) or available.wikis) > FEW_WIKIS:
        raise UserError("Choose the wiki to search.")
    return wikis


def _found(request: Request, explorer: Explorer, limit: int) -> Found:
    wikis, typed = _wikis(request, explorer), unquoted(_typed(request))
    with explained("Search fewer wikis."):
        return find(explorer, wikis, typed, limit) if wikis and typed else Found([], [])


def _page(request: Request, explorer: Explorer) -> Response:
    typed, known = _typed(request), explorer.available(EDITS).wikis
    chosen = [wiki for wiki in request.query_params.getlist("wiki") if wiki in known]
    found, problem, phrase_links = Found([], []), "", {}
    try:
        wikis = _wikis(request, explorer)
        phrase_links = {
            wiki: f"/explore/search?{urlencode({'wiki': wiki, 'q': typed})}"
            for wiki in wikis_with_text(explorer.lake)
            if wiki in wikis
        }
        if unquoted(typed) != typed and len(phrase_links) == 1:
            return RedirectResponse(SERVING.get().root_path + min(phrase_links.values()))
        found = _found(request, explorer, LISTED)
    except UserError as error:
        problem = str(error)
    return render_answer(
        "find/results.html",
        section="find",
        typed=typed,
        phrase=unquoted(typed),
        found=found,
        problem=problem,
        wikis=known,
        has_many_wikis=len(known) > FEW_WIKIS,
        chosen_wikis=chosen,
        phrase_links=phrase_links,
        listed=LISTED,
    )


def _suggestions(request: Request, explorer: Explorer) -> Response:
    hits = _found(request, explorer, SUGGESTED).best()[:SUGGESTED]
    return render("find/suggestions.html", hits=hits, wikis=explorer.available(EDITS).wikis)
