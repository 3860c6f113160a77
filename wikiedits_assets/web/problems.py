"""Errors as application/problem+json, or as a page for a browser."""

from http import HTTPStatus

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from wikiedits_assets.web.pages import render


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    instance: str


async def as_problem(request: Request, error: Exception) -> Response:
    """Anything but an HTTP error is the user's mistake."""
    is_http = isinstance(error, HTTPException)
    status = HTTPStatus(getattr(error, "status_code", 400) if is_http else 400)
    detail = getattr(error, "detail", str(error))
    problem = Problem(title=status.phrase, status=status, detail=detail, instance=request.url.path)
    if request.headers.get("Accept", "").startswith("text/html"):
        page = render("problem.html", problem=problem, section="")
        page.status_code = status
        return page
    return JSONResponse(problem.model_dump(), status, media_type="application/problem+json")
