"""Fetches revisions as they are now, in the shape that a dump's are staged in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import pyarrow as pa

from resources.action_api import IDS_PER_REQUEST, ActionApi, Json, SwitchedOffError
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
_OLDEST = "1970-01-01T00:00:01Z"
"""A blank date sorts before this. A listing that ran into one would start again from the top."""
_LIGHTEST = {"prop": "revisions", "rvprop": _PROPERTIES}
"""A content model that the wiki no longer knows fails both the text and the page's info."""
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
    _parents: dict[int, int] = field(default_factory=dict)
    """Each revision's predecessor, in the pages where one did not name its parent."""

    def revisions(self, revision_ids: Iterable[int], text: bool = True) -> Iterator[pa.Table]:
        return self._each("revids", sorted(revision_ids), text)

    def latest(
        self, page_ids: Iterable[int], titles: Iterable[str] = (), text: bool = True
    ) -> Iterator[pa.Table]:
        yield from self._each("pageids", sorted(page_ids), text)
        yield from self._each("titles", sorted(titles), text)

    def whole_page(self, page_id: int, text: bool = True) -> Iterator[pa.Table]:
        limit = IDS_PER_REQUEST if text else STUBS_PER_REQUEST
        yield from self._listing(text, pageids=page_id, rvlimit=limit, rvend=_OLDEST)
        yield from self.revisions((n for n, page in self.undated.items() if page == page_id), text)

    def stubs_newest_first(self, **selection: object) -> Iterator[pa.Table]:
        """Lists all of the wiki's dated revisions, without their text."""
        bounds = {"garvlimit": STUBS_PER_REQUEST, "garvend": _OLDEST}
        return self._listing(False, generator="allrevisions", **bounds, **selection)

    def texts_newest_first(self, **resume: object) -> Iterator[pa.Table]:
        """A list costs the wiki a sixth less than a generator, but does not mark redirects.

        So each request also asks where the pages of the reply before it redirect to.
        """
        listing = {"list": "allrevisions", "arvslots": "*", "arvlimit": IDS_PER_REQUEST}
        listing |= {"arvprop": f"{_PROPERTIES}|content", "arvend": _OLDEST}
        new: list[int] = []
        while True:
            about = {"pageids": "|".join(map(str, new)), "redirects": 1} if new else {}
            reply = next(self.api.query({"arvprop": _PROPERTIES}, **listing, **resume, **about))
            self._note_targets(new, reply)
            pages = reply.get("allrevisions", ())
            new = sorted({page["pageid"] for page in pages} - self.pages.keys())
            # With `continue` the wiki would take the pages for answered.
            self.resume = resume = {k: v for k, v in reply["resume"].items() if k != "continue"}
            yield self._table(pages, reply["now"])
            if not resume:
                return

    @cached_property
    def undated(self) -> dict[int, int]:
        """Maps the revisions whose stored date is blank, 500 at most, to their pages."""
        oldest = {"arvdir": "newer", "arvend": _OLDEST, "arvlimit": "max", "arvprop": "ids"}
        try:
            pages = next(self.api.query(list="allrevisions", **oldest))["allrevisions"]
        except SwitchedOffError:
            return {}
        return {one["revid"]: page["pageid"] for page in pages for one in page["revisions"]}

    def page_rows(self, known_targets: dict[int, str] | None = None) -> list[Json]:
        """Describes each page. `known_targets` are by revision, and save asking for those."""
        known = known_targets or {}
        for page_id, page in self.pages.items():
            if page.get("redirect") and page.get("lastrevid") in known:
                self._targets.setdefault(page_id, known[page["lastrevid"]])
        redirects = {page_id for page_id, page in self.pages.items() if page["redirect"]}
        unknown, found = sorted(redirects - self._targets.keys()), []
        for reply in self.api.query_each("pageids", unknown, redirects=1):
            found += reply.get("redirects", ())
        self._note_targets(unknown, {"redirects": found})
        return self.described_pages()

    def described_pages(self) -> list[Json]:
        """Describes the pages of which nothing remains to be asked."""
        return [
            {
                "page_id": page_id,
                "page_namespace_id": page["ns"],
                "page_title": as_stored(page["title"]),
                "page_redirect_target": self._targets.get(page_id),
            }
            for page_id, page in self.pages.items()
            if page_id in self._targets or not page["redirect"]
        ]

    def seen(self, revision_ids: Iterable[int]) -> pa.Table:
        """Returns the id, time and hash of these revisions, which have come."""
        return pa.Table.from_pylist([self.identities[n] for n in revision_ids], _IDENTITY)

    def _note_targets(self, page_ids: Iterable[int], reply: Json) -> None:
        targets = {found["from"]: as_stored(found["to"]) for found in reply.get("redirects", ())}
        self._targets |= {n: targets.get(self.pages[n]["title"]) for n in page_ids}

    def _each(self, name: str, items: Iterable[object], text: bool) -> Iterator[pa.Table]:
        for reply in self.api.query_each(name, items, _LIGHTEST, **_parameters(text)):
            yield self._table(reply.get("pages", ()), reply["now"])

    def _listing(self, text: bool, **selection: object) -> Iterator[pa.Table]:
        for reply in self.api.query(_LIGHTEST, **_parameters(text), **selection):
            self.resume = reply["resume"]
            yield self._table(reply.get("pages", ()), reply["now"])

    def _mended(self, page_id: int, revision: Json, now: str | None) -> Json:
        """Returns the revision with what a damaged row of the wiki's database hides."""
        number = revision["revid"]
        # MediaWiki gives a blank date as the present.
        if now and revision["timestamp"] >= now and number in self.undated:
            revision["timestamp"] = None
        # A null parent is unknown, where 0 would mean that the revision made its page.
        if "parentid" not in revision:
            if number not in self._parents:
                order = {"rvprop": "ids", "rvlimit": "max", "rvend": _OLDEST}
                ids = [
                    one["revid"]
                    for reply in self.api.query(prop="revisions", pageids=page_id, **order)
                    for one in reply["pages"][0].get("revisions", ())
                ]
                self._parents |= dict(pairwise([*ids, 0]))
            revision["parentid"] = self._parents.get(number, 0)
        return revision

    def _table(self, pages: Iterable[Json], now: str | None) -> pa.Table:
        rows, described = [], []
        for page in pages:
            if page.get("missing") or page.get("invalid"):
                self.missing_pages |= {page["pageid"]} if "pageid" in page else set()
                continue
            page_id, revisions = page["pageid"], page.pop("revisions", ())
            rows += [_row(page_id, self._mended(page_id, one, now)) for one in revisions]
            described.append((page, revisions))
        # Only now, as mending asks the wiki, and what is noted here must be among the rows.
        for page, revisions in described:
            # Only a page's info, which has `lastrevid`, marks a redirect.
            known = self.pages.get(page["pageid"], {"redirect": True})
            info = {"redirect": False} if "lastrevid" in page else {}
            self.pages[page["pageid"]] = known | info | page
            self.tags |= {revision["revid"]: revision.get("tags", []) for revision in revisions}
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
        for reply in api.query_each("pageids", sorted(page_ids))
        for page in reply.get("pages", ())
        if page.get("missing")
    }


def user_id_of(entry: Json) -> int | None:
    """As a dump has it: None for an address, and 0 for a name that an import brought."""
    return entry.get("userid") or (None if re.match(ADDRESS, entry.get("user", "")) else 0)


def _parameters(text: bool) -> Json:
    return {"prop": "info|revisions", "rvslots": "*", "rvprop": _PROPERTIES + "|content" * text}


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
        "revision_dt": revision["timestamp"] and parsed_time(revision["timestamp"]),
        "revision_is_minor_edit": bool(revision.get("minor")),
        "revision_comment": revision.get("comment", "") if shows_comment else None,
        "revision_comment_is_visible": shows_comment,
        "revision_sha1": sha1(revision),
        "revision_size": revision.get("size"),
        "revision_content_is_visible": not is_hidden,
        "revision_has_text": bool(bodies) and None not in bodies,
        "revision_content_slots": slots,
    }
