"""What the loopback stand-ins for Wikimedia's servers share."""

import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.close_connection = True
        with suppress(ConnectionError):
            if self.headers.get("User-Agent", "").startswith("wikiedits/"):
                self.server.mock.answer(self)
            else:
                self.reply(403, b"Please set a user-agent.")

    def do_POST(self):
        self.do_GET()

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in {"Connection": "close", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def reply(self, status, body=b"", headers=None):
        self.begin(status, {"Content-Length": len(body), **(headers or {})})
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class LoopbackServer:
    """Subclasses define `answer(exchange)`."""

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.stopping = threading.Event()
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()
