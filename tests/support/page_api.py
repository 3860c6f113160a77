"""The Action APIs of several Wikipedias on loopback: items, extracts and thumbnails."""

import json
from urllib.parse import parse_qsl, urlsplit

from tests.support.servers import LoopbackServer

_IMAGE = b'<svg xmlns="http://www.w3.org/2000/svg" width="250" height="200"><rect width="250" height="200" fill="teal"/></svg>'  # noqa: E501


class MockPageApi(LoopbackServer):
    def __init__(self, item_of):
        """`item_of` gives a title's item, or None."""
        self.item_of, self.asked, self.status, self.extract = item_of, [], 200, "{} is in the news."

    @property
    def api_url(self):
        return self.url + "/{domain}/api.php"

    def answer(self, exchange):
        if exchange.path == "/thumbnail.svg":
            return exchange.reply(200, _IMAGE, {"Content-Type": "image/svg+xml"})
        query = urlsplit(exchange.path).query
        if "titles" not in (asked := dict(parse_qsl(query))) or self.status != 200:
            return exchange.reply(404)
        titles, props = asked["titles"].split("|"), asked["prop"].split("|")
        self.asked.append((exchange.path.split("/")[1], asked["prop"], titles))
        if len(titles) > 50:
            return exchange.reply(200, b'{"error": {"code": "toomanyvalues"}}')
        pages = [self._page(title.replace("_", " "), props) for title in titles]
        normalized = [{"from": t, "to": t.replace("_", " ")} for t in titles if "_" in t]
        reply = {"batchcomplete": True, "query": {"normalized": normalized, "pages": pages}}
        return exchange.reply(200, json.dumps(reply).encode())

    def _page(self, title, props):
        page = {"ns": 0, "title": title}
        if "pageprops" in props and (item := self.item_of(title)):
            page["pageprops"] = {"wikibase_item": item}
        if "extracts" in props:
            page |= {"extract": self.extract.format(title), "description": "A made subject"}
            page["thumbnail"] = {"source": f"{self.url}/thumbnail.svg", "width": 250, "height": 200}
        return page
