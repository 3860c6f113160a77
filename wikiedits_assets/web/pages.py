"""Renders HTML. Everything from a wiki is escaped, and no inline script can run."""

from fastapi.responses import HTMLResponse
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
