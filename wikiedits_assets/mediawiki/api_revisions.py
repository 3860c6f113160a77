"""Fetches revisions as they are now, in the shape that a dump's are staged in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from resources.action_api import ActionApi, Json, by_request
from wikiedits_assets.mediawiki.sha1 import base36
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.times import parsed_time

_CONTENT = {
    "prop": "info|revisions",
    "rvslots": "*",
    "rvprop": "ids|timestamp|user|userid|comment|size|slotsize|sha1|slotsha1|flags|content",
}


@dataclass
class Fetcher:
    api: ActionApi
    pages: dict[int, Json] = field(default_factory=dict)
    """Those that exist, each as the wiki last described it."""
    missing_pages: set[int] = field(default_factory=set)
    fetched: set[int] = field(default_factory=set)
    """Revisions that came whole, or hidden."""

    def revisions(self, revision_ids: Iterable[int]) -> Iterator[pa.Table]:
        for ids in by_request(sorted(revision_ids)):
            yield from self._tables(revids=ids)

    def latest(self, page_ids: Iterable[int], titles: Iterable[str] = ()) -> Iterator[pa.Table]:
        for ids in by_request(sorted(page_ids)):
            yield from self._tables(pageids=ids)
        for names in by_request(sorted(titles)):
            yield from self._tables(titles=names)

    def whole_page(self, page_id: int) -> Iterator[pa.Table]:
        yield from self._tables(pageids=page_id, rvlimit=50)

    def page_rows(self) -> list[Json]:
        redirects = [page_id for page_id, page in self.pages.items() if page.get("redirect")]
        targets = {
            redirect["from"]: redirect["to"].replace(" ", "_")
            for ids in by_request(redirects)
            for reply in self.api.query(pageids=ids, redirects=1)
            for redirect in reply.get("redirects", ())
        }
        return [
            {
                "page_id": page_id,
                "page_namespace_id": page["ns"],
                "page_title": page["title"].replace(" ", "_"),
                "page_redirect_target": targets.get(page["title"]),
            }
            for page_id, page in self.pages.items()
        ]

    def _tables(self, **selection: object) -> Iterator[pa.Table]:
        for reply in self.api.query(**_CONTENT, **selection):
            rows = []
            for page in reply.get("pages", ()):
                if page.get("missing") or page.get("invalid"):
                    self.missing_pages |= {page["pageid"]} if "pageid" in page else set()
                    continue
                revisions = page.pop("revisions", ())
                self.pages[page["pageid"]] = self.pages.get(page["pageid"], {}) | page
                rows += [_row(page["pageid"], r) for r in revisions if _is_complete(r)]
            self.fetched |= {row["revision_id"] for row in rows}
            yield pa.Table.from_pylist(rows, REVISIONS)


def _is_complete(revision: Json) -> bool:
    slots = revision.get("slots", {}).values()
    return bool(slots) and all("content" in slot or slot.get("texthidden") for slot in slots)


def _row(page_id: int, revision: Json) -> Json:
    """A login with more rights is shown what is hidden, so the flags decide."""
    shows_text = not any(slot.get("texthidden") for slot in revision["slots"].values())
    shows_user, shows_comment = not revision.get("userhidden"), not revision.get("commenthidden")

    def sha1(of: Json) -> str | None:
        return base36(of["sha1"]) if shows_text and of.get("sha1") else None

    slots = {
        role: {
            "content_body": slot["content"] if shows_text else None,
            "content_format": slot.get("contentformat"),
            "content_model": slot.get("contentmodel"),
            "content_sha1": sha1(slot),
            "content_size": slot.get("size"),
        }
        for role, slot in revision["slots"].items()
    }
    return {
        "page_id": page_id,
        "user_id": revision.get("userid") if shows_user and not revision.get("anon") else None,
        "user_text": revision.get("user") if shows_user else None,
        "user_is_visible": shows_user,
        "revision_id": revision["revid"],
        "revision_parent_id": revision.get("parentid"),
        "revision_dt": parsed_time(revision["timestamp"]),
        "revision_is_minor_edit": bool(revision.get("minor")),
        "revision_comment": revision.get("comment", "") if shows_comment else None,
        "revision_comment_is_visible": shows_comment,
        "revision_sha1": sha1(revision),
        "revision_size": revision.get("size"),
        "revision_content_is_visible": shows_text,
        "revision_has_text": shows_text,
        "revision_content_slots": slots,
    }
