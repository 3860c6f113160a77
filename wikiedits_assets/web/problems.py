"""Errors as application/problem+json."""

from http import HTTPStatus

from fastapi import Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    instance: str


async def as_problem(request: Request, error: Exception) -> JSONResponse:
    """Anything but an HTTP error is the user's mistake."""
    is_http = isinstance(error, HTTPException)
    status = HTTPStatus(getattr(error, "status_code", 400) if is_http else 400)
    detail = getattr(error, "detail", str(error))
    problem = Problem(title=status.phrase, status=status, detail=detail, instance=request.url.path)
    return JSONResponse(problem.model_dump(), status, media_type="application/problem+json")
