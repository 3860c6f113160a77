"""The explorer's pages about text: who wrote a page, what an edit changed, and phrase search."""

import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI, HTTPException, Request, Response

from resources.errors import UserError
from wikiedits_assets.explorer.answers import Explorer
from wikiedits_assets.explorer.text import revisions
from wikiedits_assets.explorer.text.phrase_search import Search, search, unquoted, wikis_with_text
from wikiedits_assets.explorer.views.parsing import Parameters
from wikiedits_assets.explorer.views.wording import csv_name
from wikiedits_assets.query.blame import Blame, blame
from wikiedits_assets.query.output import save
from wikiedits_assets.query.published import NO_TEXT
from wikiedits_assets.query.wiki_text import NoSuchPageError, WikiText
from wikiedits_assets.times import parsed_end
from wikiedits_assets.web import explorer_worker
from wikiedits_assets.web.explorer_worker import Result, Worker, explained
from wikiedits_assets.web.pages import download, render_answer

LISTED = 50
"""Revisions, or a search's edits, on one screen."""
MAX_UNASKED_BYTES = 100 * 2**20
"""A page with more history has its authors worked out only on request."""

Values = dict[str, Any]


class TextPages:
    """Each method adds to a template's values, and those that it added before an error stay."""

    def __init__(self) -> None:
        self._last: tuple[object, Any] = None, None

    def authors(self, explorer: Explorer, request: Request, values: Values) -> None:
        wiki, asked = _wiki_text(explorer, request), request.query_params
        values |= {"title": asked.get("title", ""), "typed_at": asked.get("at", "")}
        page_id = wiki.page_titled(asked["title"]) if "title" in asked else _id(request, "page_id")
        skipped = _id(request, "skip", "0")
        values |= {"page_id": page_id, "at": None, "only": asked.get("author"), "skip": skipped}
        values["revisions"] = revisions.newest_revisions(wiki, page_id, skipped, LISTED)
        values["at"] = at = parsed_end(asked["at"]) if asked.get("at") else None
        values["found"] = self._blame(wiki, page_id, at)

    def authors_card(self, explorer: Explorer, request: Request, values: Values) -> None:
        wiki = _wiki_text(explorer, request)
        values["page_id"] = page_id = _id(request, "page_id")
        if revisions.stored_bytes(wiki, page_id) <= MAX_UNASKED_BYTES:
            values["found"] = self._blame(wiki, page_id, None)

    def change(self, explorer: Explorer, request: Request, values: Values) -> None:
        wiki = _wiki_text(explorer, request)
        revision_id = _id(request, "revision_id")
        values["edit"] = revisions.edit_of(wiki, revision_id)
        values["wiki_url"] = explorer.site(wiki.wiki).change_url(revision_id)

    def search(self, explorer: Explorer, request: Request, values: Values) -> None:
        asked = request.query_params
        values["wikis"] = wikis_with_text(explorer.lake)
        values["skip"] = _id(request, "skip", "0")
        values["typed"] = asked.get("q", "")
        if phrase := unquoted(values["typed"]):
            values["phrase"] = phrase
            values["found"] = self._search(_wiki_text(explorer, request), phrase)

    def search_csv(self, request: Request, explorer: Explorer) -> Response:
        sql, path = explorer.sql, explorer.lake.scratch / "search.csv"
        wiki, phrase = _wiki_text(explorer, request), unquoted(request.query_params.get("q", ""))
        rows = sql.from_arrow(self._search(wiki, phrase).rows(wiki.wiki))
        save(sql.result("FROM $rows", rows=rows), "csv", path)
        return download(path.read_bytes(), csv_name(wiki.wiki, "search", phrase))

    def _blame(self, wiki: WikiText, page_id: int, at: datetime | None) -> Blame:
        with explained("wikiedits blame has no limit."):
            return self._kept(blame, wiki, page_id, at)

    def _search(self, wiki: WikiText, phrase: str) -> Search:
        with explained("With --changes on build or load, a rare word is found much sooner."):
            return self._kept(search, wiki, phrase)

    def _kept(self, work: Callable[..., Result], wiki: WikiText, *asked: object) -> Result:
        """The last answer is kept, for turning its pages. Any change to the wiki outdates it."""
        last = self._last  # Another job may replace it meanwhile.
        if (key := (work, wiki.wiki, wiki.version, asked)) != last[0]:
            last = self._last = key, work(wiki, *asked)
        found: Result = last[1]
        return found


def add_text_routes(app: FastAPI, worker: Worker, has_text: bool) -> None:
    pages = TextPages()
    jobs: dict[str, Callable[[Request, Explorer], Response]] = {
        "text": partial(_page, "text_authors.html", pages.authors),
        "text/card": partial(_page, "text_card.html", pages.authors_card),
        "change": partial(_page, "text_change.html", pages.change),
        "search": partial(_page, "text_search.html", pages.search),
        "search.csv": pages.search_csv,
    }
    for path, job in jobs.items():
        worker.serve(app, f"/explore/{path}", job if has_text else _unpublished)


def _unpublished(request: Request, explorer: Explorer) -> Response:
    raise HTTPException(404, NO_TEXT)


def _page(
    template: str,
    fill: Callable[[Explorer, Request, Values], None],
    request: Request,
    explorer: Explorer,
) -> Response:
    wiki = request.query_params.get("wiki", "")

    def link(path: str, **parameters: object) -> str:
        given = {name: value for name, value in parameters.items() if value is not None}
        return f"/explore/{path}?{urlencode({'wiki': wiki, **given})}"

    values: Values = {"wiki": wiki, "chosen_wikis": [wiki] if wiki else [], "problem": ""}
    try:
        with explained():
            fill(explorer, request, values)
    except NoSuchPageError as error:
        values |= {"problem": error.cause, "nearest": error.nearest}
    except UserError as error:
        values["problem"] = str(error)
    section = "search" if request.url.path.endswith("search") else "explore"
    return render_answer(template, section=section, link=link, listed=LISTED, **values)


def _wiki_text(explorer: Explorer, request: Request) -> WikiText:
    if not (wiki := request.query_params.get("wiki")):
        raise UserError("Name the wiki in the address, as in wiki=nnwiki.")
    deadline = time.monotonic() + explorer_worker.MAX_SECONDS
    return WikiText(explorer.lake, explorer.sql, wiki, deadline)


def _id(request: Request, name: str, default: str = "") -> int:
    return Parameters(request.query_params.multi_items()).number(name, default)
