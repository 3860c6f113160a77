"""A small wiki in memory, which writes its own dumps and events.

Each text, comment, name and title is a token of its own, so that a leak can be searched for.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from tests.support.dumps import HIDDEN_TEXT, HIDDEN_USER, event, page, revision, tsv, xml
from wikiedits_assets.demo.synthetic_events import SyntheticStream

NAME = "my_wiki"
PARTS = ("text", "comment", "user")


@dataclass
class Revision:
    id: int
    page: int
    parent: int
    time: datetime
    hidden: set = field(default_factory=set)

    def token(self, part):
        """One word, so that a passage of revision_changes holds it whole."""
        return f"{part}{self.id}token"

    def shown(self, part):
        return None if part in self.hidden else self.token(part)


@dataclass
class Page:
    id: int
    titles: list
    state: str = "alive"


@dataclass(frozen=True)
class Dump:
    made: datetime
    content: bytes
    pages: frozenset
    revisions: frozenset
    hides: frozenset
    """The tokens that it leaves out as hidden."""


class ModelWiki:
    def __init__(self):
        self.now = datetime(2020, 1, 1)
        self.pages, self.revisions = {}, {}
        self.stream = SyntheticStream(NAME, "wiki.example.org")
        self.events, self.events_hide = [], set()
        """Those that have not been replayed yet, and the tokens that they hide."""
        for number in (1, 2, 3):
            self.edit(number, is_new=True)

    def alive(self):
        return [page for page in self.pages.values() if page.state == "alive"]

    def revisions_of(self, page_id):
        return [edit for edit in self.revisions.values() if edit.page == page_id]

    def pick(self, choice):
        return self.alive()[choice % len(self.alive())]

    def tell(self, page, kind, user):
        self.now += timedelta(hours=1)
        message = self.stream.change(self.now, page.id, page.titles[-1], {"user_text": user}, kind)
        message.pop("prior_state", None)
        self.events.append(message)
        return message

    def edit(self, choice, is_new=False):
        if is_new:
            number = len(self.pages) + 1
            self.pages[number] = Page(number, [f"title.{number}.0.token"])
        target = self.pages[len(self.pages)] if is_new else self.pick(choice)
        parent = 0 if is_new else self.revisions_of(target.id)[-1].id
        saved = Revision(len(self.revisions) + 1, target.id, parent, self.now + timedelta(hours=1))
        self.revisions[saved.id] = saved
        told = self.tell(target, "create" if is_new else "edit", saved.token("user"))
        told["revision"] |= {"rev_id": saved.id, "comment": saved.token("comment")}

    def move(self, choice):
        target = self.pick(choice)
        target.titles.append(f"title.{target.id}.{len(target.titles)}.token")
        self.tell(target, "move", "Admin")

    def delete(self, choice, is_suppressed=False):
        if len(self.alive()) == 1:
            return
        target = self.pick(choice)
        target.state = "suppressed" if is_suppressed else "deleted"
        told = self.tell(target, "delete", "Admin")
        if is_suppressed:
            del told["performer"]
            told["revision"] = {"rev_id": told["revision"]["rev_id"]}
            self.events_hide |= self.tokens_of(target)

    def hide(self, choice, parts):
        edits = self.revisions_of(self.pick(choice).id)
        target = edits[choice // 3 % len(edits)]
        target.hidden |= set(parts)
        self.now += timedelta(hours=1)
        visible = {part: part not in target.hidden for part in PARTS}
        meta = {"dt": f"{self.now:%FT%TZ}", "id": f"hiding-{self.now}"}
        self.events.append(
            {"database": NAME, "rev_id": target.id, "visibility": visible, "meta": meta}
        )
        self.events_hide |= set(map(target.token, target.hidden))

    def tokens_of(self, page):
        return {
            *page.titles,
            *(r.token(part) for r in self.revisions_of(page.id) for part in PARTS),
        }

    def xml_dump(self, pages=None, current_only=False):
        self.now += timedelta(days=12)
        pages = pages or self.alive()
        edits = {p.id: self.revisions_of(p.id)[-1 if current_only else 0 :] for p in pages}
        content = xml(*(page(p.id, *map(_xml, edits[p.id]), title=p.titles[-1]) for p in pages))
        return self._dump(content, [edit for listed in edits.values() for edit in listed])

    def tsv_dump(self, only_first=None):
        """As the month ends. `only_first` keeps the oldest edits, as a file of early years does."""
        self.now = (self.now.replace(day=1) + timedelta(days=32)).replace(day=2)
        edits = list(self.revisions.values())[:only_first]
        return self._dump(tsv(*(row for edit in edits for row in self._rows(edit))), edits)

    def _dump(self, content, edits):
        hides = {edit.token(part) for edit in edits for part in edit.hidden}
        ids = frozenset(edit.page for edit in edits), frozenset(edit.id for edit in edits)
        return Dump(self.now, content, *ids, frozenset(hides))

    def _rows(self, edit):
        owner = self.pages[edit.page]
        is_suppressed = owner.state == "suppressed"
        hidden = PARTS if is_suppressed else edit.hidden
        cells = {"wiki_db": NAME, "page_id": owner.id, "page_title": owner.titles[-1]}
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
            revision_is_deleted_by_page_deletion=str(owner.state != "alive").lower(),
            **cells,
            **{column: edit.token(part) for part, column in said.items() if part not in hidden},
        )


def _xml(edit):
    name, comment = edit.shown("user"), edit.shown("comment")
    account = f"<contributor><username>{name}</username><id>{edit.id}</id></contributor>"
    return revision(
        edit.id,
        edit.token("text"),
        f"{edit.time:%FT%TZ}",
        parent=edit.parent or None,
        user=account if name else HIDDEN_USER,
        inner=None if edit.shown("text") else HIDDEN_TEXT,
        extra=f"<comment>{comment}</comment>" if comment else '<comment deleted="deleted"/>',
    )
