"""A Wikimedia wiki's Action API on loopback, answering for the pages of an XML dump."""

import json
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

from tests.support.servers import LoopbackServer


class MockActionApi(LoopbackServer):
    def __init__(self):
        self.pages, self.revisions, self.asked_for = {}, {}, []
        self.status = 200

    def serve(self, xml):
        pages = ElementTree.fromstring(xml).findall("{*}page")
        self.pages = {int(page.findtext("{*}id")): page for page in pages}
        self.revisions = {
            int(revision.findtext("{*}id")): (page_id, revision)
            for page_id, page in self.pages.items()
            for revision in page.findall("{*}revision")
        }

    def answer(self, exchange):
        asked = dict(parse_qsl(urlsplit(exchange.path).query))
        ids = [int(number) for number in (asked.get("revids") or asked["pageids"]).split("|")]
        assert len(ids) <= 50
        if "revids" in asked:
            self.asked_for += ids
            query = self._revisions(ids)
        else:
            query = {"pages": list(map(self._page, ids))}
            query["redirects"] = [
                {"from": page.findtext("{*}title"), "to": redirect.get("title")}
                for page in (self.pages[n] for n in ids if n in self.pages and "redirects" in asked)
                for redirect in page.findall("{*}redirect[@title]")
            ]
        exchange.reply(self.status, json.dumps({"query": query}).encode() * (self.status == 200))

    def _page(self, page_id):
        if (page := self.pages.get(page_id)) is None:
            return {"pageid": page_id, "missing": True}
        return {
            "pageid": page_id,
            "ns": int(page.findtext("{*}ns")),
            "title": page.findtext("{*}title"),
            "redirect": page.find("{*}redirect") is not None,
        }

    def _revisions(self, ids):
        pages = {}
        for page_id, revision in filter(None, map(self.revisions.get, ids)):
            page = pages.setdefault(page_id, self._page(page_id) | {"revisions": []})
            page["revisions"].append(_as_json(revision))
        unknown = {number: {"revid": number} for number in ids if number not in self.revisions}
        return {"pages": list(pages.values()), "badrevids": unknown}


def _as_json(revision):
    text, sha1 = revision.find("{*}text"), revision.findtext("{*}sha1")
    measures = {"size": int(text.get("bytes", 0)), "sha1": sha1 and f"{int(sha1, 36):040x}"}
    slot = {"texthidden": True} if text.get("deleted") else {"content": text.text or ""}
    slot |= {
        "contentmodel": revision.findtext("{*}model"),
        "contentformat": revision.findtext("{*}format"),
    }
    address = revision.findtext("{*}contributor/{*}ip")
    return measures | {
        "revid": int(revision.findtext("{*}id")),
        "parentid": int(revision.findtext("{*}parentid", 0)),
        "timestamp": revision.findtext("{*}timestamp"),
        "user": address or revision.findtext("{*}contributor/{*}username"),
        "userid": int(revision.findtext("{*}contributor/{*}id", 0)),
        "anon": address is not None,
        "userhidden": revision.find("{*}contributor[@deleted]") is not None,
        "minor": revision.find("{*}minor") is not None,
        "comment": revision.findtext("{*}comment", ""),
        "commenthidden": revision.find("{*}comment[@deleted]") is not None,
        "slots": {"main": slot | measures},
    }
