"""Where a server's pages lie, and what they may offer. Routes and templates ignore both."""

import re
from contextvars import ContextVar
from typing import NamedTuple

from starlette.types import ASGIApp, Receive, Scope, Send

from resources.errors import UserError

# A wiki's text never has a bare quotation mark in a page, so only our own attributes match.
_LINK_FROM_ROOT = re.compile(r'(\s(?:href|src|action|data-[a-z-]+)=")(?=/(?!/))')


class Serving(NamedTuple):
    root_path: str = ""
    """Such as `/stats`, with no slash at its end."""
    has_text: bool = True
    has_trending: bool = True

    def rooted(self, html: str) -> str:
        """Returns the page with each link that starts at `/` moved under the root path."""
        return _LINK_FROM_ROOT.sub(rf"\g<1>{self.root_path}", html) if self.root_path else html

    def robots_txt(self) -> str:
        """Each view links to more views without end, and each costs a query."""
        rules = [("Allow", "/explore/overview")]
        rules += [("Disallow", path) for path in ("/explore", "/?", "/timeline")]
        lines = (f"{rule}: {self.root_path}{path}\n" for rule, path in rules)
        return "".join(["User-agent: *\n", *lines])


SERVING = ContextVar("serving", default=Serving())  # noqa: B039 - A tuple cannot change.
"""That of the request in hand."""


def checked_root_path(text: str) -> str:
    if not re.fullmatch(r"(/\w[\w.~-]*)*", path := f"/{text.strip('/')}".rstrip("/"), re.ASCII):
        raise UserError(f"--root-path takes a plain path such as /stats, not {text!r}.")
    return path


def served_as(app: ASGIApp, serving: Serving) -> ASGIApp:
    """Answers under the root path, whether or not the proxy has taken it off."""
    root = serving.root_path

    async def under_root(scope: Scope, receive: Receive, send: Send) -> None:
        SERVING.set(serving)
        if root and scope["type"] == "http":
            is_kept = f"{scope['path']}/".startswith(f"{root}/")
            scope.update(root_path=root, path=scope["path"] if is_kept else root + scope["path"])
        await app(scope, receive, send)

    return under_root
