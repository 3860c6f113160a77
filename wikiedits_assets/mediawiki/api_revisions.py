"""Fetches revisions as they are now, in the shape that a dump's are staged in."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from resources.action_api import IDS_PER_REQUEST, ActionApi, Json, by_request
from wikiedits_assets.mediawiki.editors import ADDRESS
from wikiedits_assets.mediawiki.namespaces import as_stored
from wikiedits_assets.mediawiki.sha1 import base36
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.times import parsed_time

STUBS_PER_REQUEST = 500
REVERT_TAGS = {"mw-rollback", "mw-undo", "mw-manual-revert"}
_PROPERTIES = "ids|timestamp|user|userid|comment|size|slotsize|sha1|slotsha1|flags|tags"


@dataclass
class Fetcher:
    api: ActionApi
    keeps_stubs: bool = False
    """Whether a revision that came without its text is a row too."""
    pages: dict[int, Json] = field(default_factory=dict)
    """Those that exist, each as the wiki last described it."""
    missing_pages: set[int] = field(default_factory=set)
    tags: dict[int, list[str]] = field(default_factory=dict)
    """Of every revision that came."""
    reverts: dict[int, tuple[int, str | None]] = field(default_factory=dict)
    """The revisions that are tagged as reverts, each with its page and hash."""
    fetched: set[int] = field(default_factory=set)
    """Revisions that came whole, or hidden."""
    stubs: set[int] = field(default_factory=set)
    """Revisions that last came without their text, which is not hidden."""
    resume: Json | None = None
    """The last reply's: what `newest_first` takes to go on after it, and {} at the end."""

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

    def newest_first(self, text: bool, **selection: object) -> Iterator[pa.Table]:
        """All of the wiki's revisions."""
        limit = IDS_PER_REQUEST if text else STUBS_PER_REQUEST
        yield from self._tables(text, generator="allrevisions", garvlimit=limit, **selection)

    def page_rows(self, known_targets: dict[int, str] | None = None) -> list[Json]:
        """`known_targets` are by revision, and save asking where those redirect to."""
        known = known_targets or {}
        targets = {
            redirect["from"]: as_stored(redirect["to"])
            for ids in by_request(self._redirects(known))
            for reply in self.api.query(pageids=ids, redirects=1)
            for redirect in reply.get("redirects", ())
        }
        return [
            {
                "page_id": page_id,
                "page_namespace_id": page["ns"],
                "page_title": as_stored(page["title"]),
                "page_redirect_target": targets.get(page["title"])
                or (known.get(page["lastrevid"]) if page.get("redirect") else None),
            }
            for page_id, page in self.pages.items()
        ]

    def _redirects(self, known: Container[int]) -> Iterator[int]:
        for page_id, page in self.pages.items():
            if page.get("redirect") and page.get("lastrevid") not in known:
                yield page_id

    def _tables(self, text: bool, **selection: object) -> Iterator[pa.Table]:
        properties = f"{_PROPERTIES}|contentmodel{'|content' * text}"
        for reply in self.api.query(
            prop="info|revisions", rvslots="*", rvprop=properties, **selection
        ):
            rows = []
            for page in reply.get("pages", ()):
                if page.get("missing") or page.get("invalid"):
                    self.missing_pages |= {page["pageid"]} if "pageid" in page else set()
                    continue
                revisions = page.pop("revisions", ())
                self.pages[page["pageid"]] = self.pages.get(page["pageid"], {}) | page
                self.tags |= {revision["revid"]: revision.get("tags", []) for revision in revisions}
                rows += [_row(page["pageid"], revision) for revision in revisions]
            self.reverts |= {
                row["revision_id"]: (row["page_id"], row["revision_sha1"])
                for row in rows
                if REVERT_TAGS.intersection(self.tags[row["revision_id"]])
            }
            whole = {row["revision_id"] for row in rows if not _is_stub(row)}
            self.fetched |= whole
            self.stubs |= {row["revision_id"] for row in rows}
            self.stubs -= whole
            self.resume = reply["resume"]
            kept = [row for row in rows if self.keeps_stubs or not _is_stub(row)]
            yield pa.Table.from_pylist(kept, REVISIONS)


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
