"""The Pageviews API on loopback."""

import json
from urllib.parse import unquote

from tests.support.servers import LoopbackServer


class MockPageviews(LoopbackServer):
    def __init__(self, views):
        self.views, self.asked, self.status = views, [], 200

    def answer(self, exchange):
        _, _, project, _, _, title, _, start, end = map(unquote, exchange.path.split("/"))
        self.asked.append((project, title))
        if title not in self.views:
            return exchange.reply(404, b"{}")
        days = [{"timestamp": f"{end}00", "views": self.views[title]}]
        days += [{"timestamp": f"{start}00", "views": 1}]
        return exchange.reply(self.status, json.dumps({"items": days}).encode())
