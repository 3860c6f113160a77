"""Makes pages and downloads. Everything from a wiki is escaped, and no inline script can run."""

from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined

from wikiedits_assets.web.serving import SERVING

_TEMPLATES = Environment(
    loader=PackageLoader("wikiedits_assets.web"), autoescape=True, undefined=StrictUndefined
)
_TEMPLATES.globals["serving"] = SERVING.get
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def render(template: str, **values: object) -> HTMLResponse:
    html = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(SERVING.get().rooted(html), headers=_HEADERS)


def render_answer(template: str, problem: str, **values: object) -> HTMLResponse:
    """Renders a page of the explorer, which shows a visitor's mistake beside its form."""
    page = render(template, problem=problem, **values)
    page.status_code = 400 if problem else 200
    # Plotly styles its charts inline.
    page.headers["Content-Security-Policy"] += "; style-src 'self' 'unsafe-inline'"
    return page


def download(content: bytes, name: str, media_type: str = "text/csv") -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=headers)
