"""Keeps other sites' pages, open in the operator's browser, from reading or changing the lake."""

from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from resources.settings import Settings


def own_hosts(settings: Settings, host: str) -> list[str]:
    """Any other name could be an attacker's, pointed at this address."""
    return ["localhost", "127.0.0.1", "[::1]", host, *settings.allowed_hosts]


def own_pages_only(app: ASGIApp, settings: Settings, host: str) -> ASGIApp:
    """Refuses a foreign Host or Origin, for websockets too."""

    async def same_origin_only(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        origin = headers.get("origin", "").partition("://")[2]
        is_proxy = origin.partition(":")[0] in settings.allowed_hosts
        if "origin" not in headers or origin == headers.get("host") or is_proxy:
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await PlainTextResponse("Invalid origin", 403)(scope, receive, send)

    return TrustedHostMiddleware(same_origin_only, own_hosts(settings, host))
