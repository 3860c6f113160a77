"""Fetches revisions as they are now, in the shape that a dump's are staged in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from resources.action_api import IDS_PER_REQUEST, ActionApi, Json, by_request
from wikiedits_assets.mediawiki.editors import ADDRESS
from wikiedits_assets.mediawiki.namespaces import as_stored
from wikiedits_assets.mediawiki.sha1 import base36
from wikiedits_assets.mediawiki.xml.reader import REVISIONS
from wikiedits_assets.times import parsed_time

STUBS_PER_REQUEST = 500
REVERT_TAGS = {"mw-rollback", "mw-undo", "mw-manual-revert"}
_PROPERTIES = (
    "ids|timestamp|user|userid|comment|size|slotsize|sha1|slotsha1|flags|tags|contentmodel"
)
_IDENTITY = pa.schema(map(REVISIONS.field, ("revision_id", "revision_dt", "revision_sha1")))


@dataclass
class Fetcher:
    api: ActionApi
    keeps_stubs: bool = False
    """Whether a revision that came without its text is a row too."""
    pages: dict[int, Json] = field(default_factory=dict)
    """Those that exist, each as the wiki last described it. `redirect` says that it may be one."""
    missing_pages: set[int] = field(default_factory=set)
    tags: dict[int, list[str]] = field(default_factory=dict)
    """Of every revision that came."""
    identities: dict[int, Json] = field(default_factory=dict)
    """Likewise: the id, time and hash."""
    reverts: dict[int, tuple[int, str | None]] = field(default_factory=dict)
    """The revisions that are tagged as reverts, each with its page and hash."""
    fetched: set[int] = field(default_factory=set)
    """Revisions that came whole, or hidden."""
    stubs: set[int] = field(default_factory=set)
    """Revisions that last came without their text, which is not hidden."""
    resume: Json | None = None
    """The last reply's: what a listing takes to go on after it, and {} at the end."""
    _targets: dict[int, str | None] = field(default_factory=dict)
    """By page, where it redirects to, as far as that is known."""

    def revisions(self, revision_ids: Iterable[int], text: bool = True) -> Iterator[pa.Table]:
        for ids in by_request(sorted(revision_ids)):
            yield from self._tables(text, revids=ids)

    def latest(
        self, page_ids: Iterable[int], titles: Iterable[str] = (), text: bool = True
    ) -> Iterator[pa.Table]:
        for ids in by_request(sorted(page_ids)):
            yield from self._tables(text, pageids=ids)
        for names in by_request(sorted(titles)):
            yield from self._tables(text, titles=names)

    def whole_page(self, page_id: int, text: bool = True) -> Iterator[pa.Table]:
        yield from self._tables(text, pageids=page_id, rvlimit=IDS_PER_REQUEST if text else "max")

    def stubs_newest_first(self, **selection: object) -> Iterator[pa.Table]:
        """All of the wiki's revisions, without their text."""
        limit = STUBS_PER_REQUEST
        yield from self._tables(False, generator="allrevisions", garvlimit=limit, **selection)

    def texts_newest_first(self, **resume: object) -> Iterator[pa.Table]:
        """A list costs the wiki a sixth less than a generator, but does not mark redirects.

        So each request also asks where the pages of the reply before it redirect to.
        """
        listing = {"list": "allrevisions", "arvslots": "*", "arvlimit": IDS_PER_REQUEST}
        listing["arvprop"] = f"{_PROPERTIES}|content"
        new: list[int] = []
        while True:
            about = {"pageids": next(by_request(new)), "redirects": 1} if new else {}
            reply = next(self.api.query(**listing, **resume, **about))
            self._note_targets(new, reply)
            pages = [page | {"redirect": True} for page in reply.get("allrevisions", ())]
            new = sorted({page["pageid"] for page in pages} - self.pages.keys())
            # With `continue` the wiki would take the pages for answered.
            self.resume = resume = {k: v for k, v in reply["resume"].items() if k != "continue"}
            yield self._table(pages)
            if not resume:
                return

    def page_rows(self, known_targets: dict[int, str] | None = None) -> list[Json]:
        """`known_targets` are by revision, and save asking where those redirect to."""
        known = known_targets or {}
        for page_id, page in self.pages.items():
            if page.get("redirect") and page.get("lastrevid") in known:
                self._targets.setdefault(page_id, known[page["lastrevid"]])
        redirects = {page_id for page_id, page in self.pages.items() if page.get("redirect")}
        for ids in by_request(sorted(redirects - self._targets.keys())):
            for reply in self.api.query(pageids=ids, redirects=1):
                self._note_targets(map(int, ids.split("|")), reply)
        return [
            {
                "page_id": page_id,
                "page_namespace_id": page["ns"],
                "page_title": as_stored(page["title"]),
                "page_redirect_target": self._targets.get(page_id),
            }
            for page_id, page in self.pages.items()
        ]

    def seen(self, revision_ids: Iterable[int]) -> pa.Table:
        """Returns the id, time and hash of these revisions, which have come."""
        return pa.Table.from_pylist([self.identities[n] for n in revision_ids], _IDENTITY)

    def _note_targets(self, page_ids: Iterable[int], reply: Json) -> None:
        targets = {found["from"]: as_stored(found["to"]) for found in reply.get("redirects", ())}
        self._targets |= {n: targets.get(self.pages[n]["title"]) for n in page_ids}

    def _tables(self, text: bool, **selection: object) -> Iterator[pa.Table]:
        properties = f"{_PROPERTIES}{'|content' * text}"
        for reply in self.api.query(
            prop="info|revisions", rvslots="*", rvprop=properties, **selection
        ):
            self.resume = reply["resume"]
            yield self._table(reply.get("pages", ()))

    def _table(self, pages: Iterable[Json]) -> pa.Table:
        rows = []
        for page in pages:
            if page.get("missing") or page.get("invalid"):
                self.missing_pages |= {page["pageid"]} if "pageid" in page else set()
                continue
            revisions = page.pop("revisions", ())
            self.pages[page["pageid"]] = self.pages.get(page["pageid"], {}) | page
            self.tags |= {revision["revid"]: revision.get("tags", []) for revision in revisions}
            rows += [_row(page["pageid"], revision) for revision in revisions]
        self.identities |= {
            row["revision_id"]: {n: row[n] for n in _IDENTITY.names} for row in rows
        }
        self.reverts |= {
            row["revision_id"]: (row["page_id"], row["revision_sha1"])
            for row in rows
            if REVERT_TAGS.intersection(self.tags[row["revision_id"]])
        }
        whole = {row["revision_id"] for row in rows if not _is_stub(row)}
        self.fetched |= whole
        self.stubs |= {row["revision_id"] for row in rows}
        self.stubs -= whole
        kept = [row for row in rows if self.keeps_stubs or not _is_stub(row)]
        return pa.Table.from_pylist(kept, REVISIONS)


def missing_pages(api: ActionApi, page_ids: Iterable[int]) -> set[int]:
    """Returns those of which the wiki says that they do not exist."""
    return {
        page["pageid"]
        for ids in by_request(sorted(page_ids))
        for reply in api.query(pageids=ids, prop="info")
        for page in reply.get("pages", ())
        if page.get("missing")
    }


def user_id_of(entry: Json) -> int | None:
    """As a dump has it: None for an address, and 0 for a name that an import brought."""
    return entry.get("userid") or (None if re.match(ADDRESS, entry.get("user", "")) else 0)


def _is_stub(row: Json) -> bool:
    return bool(row["revision_content_is_visible"] and not row["revision_has_text"])


def _row(page_id: int, revision: Json) -> Json:
    """A login with more rights is shown what is hidden, so the flags decide."""
    given = revision.get("slots") or {}
    is_hidden = revision.get("sha1hidden") or any(slot.get("texthidden") for slot in given.values())
    shows_user, shows_comment = not revision.get("userhidden"), not revision.get("commenthidden")

    def sha1(of: Json) -> str | None:
        return base36(of["sha1"]) if not is_hidden and of.get("sha1") else None

    slots = {
        role: {
            "content_body": None if is_hidden else slot.get("content"),
            "content_format": None if is_hidden else slot.get("contentformat"),
            "content_model": slot.get("contentmodel"),
            "content_sha1": sha1(slot),
            "content_size": slot.get("size"),
        }
        for role, slot in given.items()
    }
    bodies = [slot["content_body"] for slot in slots.values()]
    return {
        "page_id": page_id,
        "user_id": user_id_of(revision) if shows_user else None,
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
        "revision_content_is_visible": not is_hidden,
        "revision_has_text": bool(bodies) and None not in bodies,
        "revision_content_slots": slots,
    }
