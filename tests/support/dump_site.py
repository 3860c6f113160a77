"""The dump site on loopback: nginx's listings, ranges, a cap on connections, and faults."""

import bz2
import hashlib
import threading
import time
from collections import defaultdict

from tests.support.servers import LoopbackServer
from wikiedits_assets.times import utc_now


class MockDumpSite(LoopbackServer):
    def __init__(self):
        self.files = {}
        self.faults = defaultdict(list)
        """By path, for its next requests: a status, "cut", or a function to call first."""
        self.copied = {}
        """By snapshot or date, when its files came. By default just now."""
        self.downloads = []
        self.seconds_per_file = 0
        self.most_connections = self._connections = 0
        self._lock = threading.Lock()

    def add_history(self, wiki, snapshot, span, tsv):
        path = f"/other/mediawiki_history/{snapshot}/{wiki}/{snapshot}.{wiki}.{span}.tsv.bz2"
        self.files[path] = bz2.compress(tsv)
        return path

    def add_export(self, wiki, date, parts, kind="history", finished=True):
        folder = f"/other/mediawiki_content_{kind}/{wiki}/{date}/xml/bzip2"
        packed = {f"{wiki}-{date}-{name}.xml.bz2": bz2.compress(xml) for name, xml in parts.items()}
        self.files |= {f"{folder}/{name}": content for name, content in packed.items()}
        if finished:
            self.files[f"{folder}/SHA256SUMS"] = sha256sums(packed)
        return [f"{folder}/{name}" for name in packed]

    def answer(self, exchange):
        with self._lock:
            self._connections += 1
            self.most_connections = max(self.most_connections, self._connections)
        try:
            status, body, headers = self._response(exchange)
        finally:
            with self._lock:
                self._connections -= 1
        exchange.reply(status, body, headers)

    def _response(self, exchange):
        path = exchange.path
        fault = self.faults[path].pop(0) if self.faults[path] else None
        if callable(fault):
            fault()
        if isinstance(fault, int) or self._connections > 3:
            return fault or 429, b"", {"Retry-After": 1}
        content = self._listing(path) if path.endswith("/") else self.files.get(path)
        if content is None:
            return 404, b"", {}
        start = int(exchange.headers.get("Range", "bytes=0-")[6:-1])
        headers = {"ETag": f'"{hashlib.md5(content).hexdigest()}"'}
        if start >= len(content) > 0:
            return 416, b"", {"Content-Range": f"bytes */{len(content)}"}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        if path.endswith(".bz2"):
            self.downloads.append((path.rpartition("/")[2], start))
            time.sleep(self.seconds_per_file)
        body = content[start:]
        headers["Content-Length"] = len(body)
        return 206 if start else 200, body[: len(body) // 2] if fault == "cut" else body, headers

    def _listing(self, folder):
        entries = {}
        for path, content in sorted(self.files.items()):
            if path.startswith(folder):
                name, slash, _ = path.removeprefix(folder).partition("/")
                copied = next(
                    (at for key, at in self.copied.items() if f"/{key}/" in path), utc_now()
                )
                size = "-" if slash else len(content)
                entries[name + slash] = f"{copied:%d-%b-%Y %H:%M} {size:>19}"
        lines = "".join(
            f'<a href="{name}">{name[:47]}</a>   {details}\r\n' for name, details in entries.items()
        )
        page = f'<html><body><hr><pre><a href="../">../</a>\r\n{lines}</pre><hr></body></html>\r\n'
        return page.encode() if entries else None


def sha256sums(files):
    lines = (f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
    return "".join(lines).encode()
