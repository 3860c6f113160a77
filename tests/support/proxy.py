"""A proxy on loopback that gives a real MediaWiki the quirks of a real host."""

import json
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, urlsplit

import requests

from tests.support.servers import LoopbackServer


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    chunk_bytes: int = 0


@dataclass
class Request:
    upstream: str
    method: str
    path: str
    query: str
    body: bytes
    headers: dict

    @property
    def parameters(self):
        return dict(parse_qsl(self.query) + parse_qsl(self.body.decode()))

    def forward(self, **changes):
        """Returns the wiki's own reply."""
        sent = replace(self, **changes)
        response = requests.request(
            sent.method,
            f"{sent.upstream}{sent.path}?{sent.query}",
            data=sent.body,
            headers=sent.headers,
            allow_redirects=False,
        )
        headers = {n: response.headers[n] for n in ("Location",) if n in response.headers}
        if cookies := response.raw.headers.getlist("Set-Cookie"):
            headers["Set-Cookie"] = "\r\nSet-Cookie: ".join(cookies)
        return Reply(response.status_code, response.content, headers)


def api_error(code):
    return Reply(body=json.dumps({"error": {"code": code, "info": "Made up."}}).encode())


class Proxy(LoopbackServer):
    """`quirk` is given each request, and returns a reply, or None for the wiki's own."""

    def __init__(self, upstream):
        self.upstream, self.requests, self.quirk = upstream, [], lambda request: None

    def answer(self, exchange):
        address = urlsplit(exchange.path)
        body = exchange.rfile.read(int(exchange.headers.get("Content-Length", 0)))
        headers = {n: v for n, v in exchange.headers.items() if n in ("Cookie", "Content-Type")}
        request = Request(
            self.upstream, exchange.command, address.path, address.query, body, headers
        )
        self.requests.append(request)
        reply = self.quirk(request) or request.forward()
        if not (size := reply.chunk_bytes):
            exchange.reply(reply.status, reply.body, reply.headers)
            return
        exchange.begin(reply.status, {"Transfer-Encoding": "chunked"})
        for chunk in [*(reply.body[n : n + size] for n in range(0, len(reply.body), size)), b""]:
            exchange.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
