"""A small wiki in memory, which writes its own dumps and events.

Each text, comment, name and title is a token of its own, so that a leak can be searched for. Ids
are given out again after a restore, and tokens never.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count

from tests.support import logs
from tests.support.dumps import HIDDEN_TEXT, HIDDEN_USER, event, page, revision, tsv, xml
from wikiedits_assets.demo.synthetic_events import SyntheticStream

NAME = "my_wiki"
PARTS = ("text", "comment", "user")
_SERIALS = count(1)


@dataclass(eq=False)
class Page:
    id: int
    titles: list
    state: str = "alive"


@dataclass(eq=False)
class Hideable:
    id: int
    time: datetime
    serial: int = field(default_factory=_SERIALS.__next__, kw_only=True)
    hidden: set = field(default_factory=set, kw_only=True)

    def token(self, part):
        """One word, so that a passage of revision_changes holds it whole."""
        return f"{part}{self.serial}token"

    def shown(self, part):
        return None if part in self.hidden else self.token(part)

    def contributor(self):
        account = f"<username>{self.shown('user')}</username><id>{self.serial}</id>"
        return f"<contributor>{account}</contributor>" if self.shown("user") else HIDDEN_USER


@dataclass(eq=False)
class Revision(Hideable):
    page: Page
    parent: int


@dataclass(eq=False)
class LogItem(Hideable):
    kind: str
    titles: tuple = ()
    """None for a sign-up, whose user is the account."""


@dataclass(frozen=True)
class Dump:
    made: datetime
    content: bytes
    revisions: frozenset = frozenset()
    hides: frozenset = frozenset()
    """The tokens that it leaves out as hidden."""


class ModelWiki:
    def __init__(self, now=datetime(2020, 1, 1)):
        self.now, self.pages, self.revisions, self.log = now, [], [], []
        self.ever = []
        """Every revision, with those that a restore has lost."""
        self.stream = SyntheticStream(NAME, "wiki.example.org")
        self.events, self.events_hide = [], set()
        """Those that have not been replayed yet, and the tokens that they hide."""
        for _ in range(3):
            self.log.append(LogItem(len(self.log) + 1, self.now, "newusers/create"))
        for _ in range(16):
            self.edit(0, is_new=True)

    def alive(self):
        return [page for page in self.pages if page.state == "alive"]

    def revisions_of(self, page):
        return [edit for edit in self.revisions if edit.page is page]

    def pick(self, choice):
        """One of the newest pages, so that changes meet."""
        return self.alive()[-1 - choice % min(4, len(self.alive()))]

    def tell(self, page, kind, user="Admin"):
        self.now += timedelta(hours=1)
        if kind != "edit":
            titles = tuple(page.titles[-2 if kind == "move" else -1 :])
            self.log.append(LogItem(len(self.log) + 1, self.now, kind, titles))
        message = self.stream.change(self.now, page.id, page.titles[-1], {"user_text": user}, kind)
        message.pop("prior_state", None)
        message["meta"]["id"] = f"event-{next(_SERIALS)}"
        self.events.append(message)
        return message

    def edit(self, choice, is_new=False):
        if is_new:
            self.pages.append(Page(len(self.pages) + 1, [f"Title{next(_SERIALS)}token"]))
        target = self.pages[-1] if is_new else self.pick(choice)
        parent = 0 if is_new else self.revisions_of(target)[-1].id
        saved = Revision(len(self.revisions) + 1, self.now + timedelta(hours=1), target, parent)
        self.revisions.append(saved)
        self.ever.append(saved)
        told = self.tell(target, "create" if is_new else "edit", saved.token("user"))
        told["revision"] |= {"rev_id": saved.id, "comment": saved.token("comment")}

    def move(self, choice):
        (target := self.pick(choice)).titles.append(f"Title{next(_SERIALS)}token")
        self.tell(target, "move")

    def delete(self, choice, is_suppressed=False):
        if len(self.alive()) == 1:
            return
        target = self.pick(choice)
        target.state = "suppressed" if is_suppressed else "deleted"
        told = self.tell(target, "delete")
        if is_suppressed:
            self.log.pop()
            del told["performer"]
            told["revision"] = {"rev_id": told["revision"]["rev_id"]}
            tokens = (edit.token(part) for edit in self.revisions_of(target) for part in PARTS)
            self.events_hide |= {*target.titles, *tokens}

    def hide(self, choice, parts):
        edits = self.revisions_of(self.pick(choice))
        target = edits[choice // 3 % len(edits)]
        target.hidden |= set(parts)
        self.now += timedelta(hours=1)
        visible = {part: part not in target.hidden for part in PARTS}
        meta = {"dt": f"{self.now:%FT%TZ}", "id": f"hiding-{self.now}"}
        self.events.append(
            {"database": NAME, "rev_id": target.id, "visibility": visible, "meta": meta}
        )
        self.events_hide |= set(map(target.token, target.hidden))

    def hide_in_log(self, choice):
        """The first three items are sign-ups, and hiding one hides the account."""
        self.log[choice % len(self.log)].hidden |= {"comment", "user"}

    def restore(self, lost):
        """From a backup that lacks the last edits and the pages that they made."""
        for _ in range(lost):
            if self.revisions[-1].page.state == "alive" and len(self.alive()) > 1:
                self.revisions.pop()
        self.pages = [page for page in self.pages if self.revisions_of(page)]

    def xml_dump(self, pages=None, current_only=False, days=12):
        self.now += timedelta(days=days)
        edits = {
            p: self.revisions_of(p)[-1 if current_only else 0 :] for p in pages or self.alive()
        }
        content = xml(*(page(p.id, *map(_xml, edits[p]), title=p.titles[-1]) for p in edits))
        return self._dump(content, [edit for listed in edits.values() for edit in listed])

    def log_dump(self):
        self.now += timedelta(days=1)
        hides = frozenset(item.token(part) for item in self.log for part in item.hidden)
        return Dump(self.now, xml(*map(_log_xml, self.log)), hides=hides)

    def tsv_dump(self, only_first=None):
        """As the month ends. `only_first` keeps the oldest edits, as a file of early years does."""
        self.now = (self.now.replace(day=1) + timedelta(days=32)).replace(day=2)
        edits = self.revisions[:only_first]
        account = {"wiki_db": NAME, "event_entity": "user", "page_id": ""}
        sign_ups = [
            event(
                "",
                str(item.time),
                **account,
                user_id=item.serial,
                user_text=item.shown("user") or "",
            )
            for item in self.log[:3]
        ]
        return self._dump(tsv(*sign_ups, *(row for edit in edits for row in _rows(edit))), edits)

    def _dump(self, content, edits):
        hides = {edit.token(part) for edit in edits for part in edit.hidden}
        return Dump(self.now, content, frozenset(edits), frozenset(hides))


def _rows(edit):
    is_suppressed = edit.page.state == "suppressed"
    hidden = PARTS if is_suppressed else edit.hidden
    cells = {"wiki_db": NAME, "page_id": edit.page.id, "page_title": edit.page.titles[-1]}
    cells["page_namespace"] = 0
    said = {"comment": "event_comment", "user": "event_user_text"}
    if not edit.parent:  # Wikimedia's creation events keep what the revision hides.
        tokens = {column: edit.token(part) for part, column in said.items()}
        yield event("", str(edit.time), event_entity="page", **cells, **tokens)
    yield event(
        edit.id,
        str(edit.time),
        revision_parent_id=edit.parent,
        revision_deleted_parts=",".join(hidden),
        revision_deleted_parts_are_suppressed=str(is_suppressed).lower(),
        revision_is_deleted_by_page_deletion=str(edit.page.state != "alive").lower(),
        **cells,
        **{column: edit.token(part) for part, column in said.items() if part not in hidden},
    )


def _xml(edit):
    comment = edit.shown("comment")
    return revision(
        edit.id,
        edit.token("text"),
        f"{edit.time:%FT%TZ}",
        parent=edit.parent or None,
        user=edit.contributor(),
        inner=None if edit.shown("text") else HIDDEN_TEXT,
        extra=f"<comment>{comment}</comment>" if comment else '<comment deleted="deleted"/>',
    )


def _log_xml(item):
    said = {
        "at": f"{item.time:%FT%TZ}",
        "user": item.contributor(),
        "comment": item.shown("comment"),
    }
    if item.kind == "move":
        return logs.move(item.id, *item.titles, noredir="1", **said)
    account = item.shown("user") and f"User:{item.shown('user')}"
    return logs.item(item.id, item.kind, item.titles[0] if item.titles else account, **said)
