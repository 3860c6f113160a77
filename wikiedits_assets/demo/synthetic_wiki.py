"""Simulates a wiki's edits. No page, editor or figure here is real."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from wikiedits_assets.mediawiki.sha1 import sha1_of
from wikiedits_assets.times import end_of, start_of

NAMESPACES = {0: "", 1: "Talk", 2: "User", 3: "User talk", 4: "Project", 10: "Template"}
_NAMESPACE_ODDS = [0] * 14 + [1, 1, 2, 3, 4, 10]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_MOBILE_TAGS = [("mobile edit", "mobile web edit")] * 4 + [
    ("mobile edit", "mobile app edit", "android app edit"),
    ("mobile edit", "mobile app edit", "ios app edit"),
]
_EDITOR_TAGS = [("visualeditor",)] * 4 + [("visualeditor-wikitext",), ("visualeditor-switched",)]


@dataclass(slots=True)
class Editor:
    name: str
    id: int | None = None
    groups: tuple[str, ...] = ()
    registered: datetime | None = None
    first_edit: datetime | None = None
    edits: int = 0


@dataclass(slots=True)
class Page:
    id: int
    namespace: int
    title: str
    created: datetime
    is_deleted: bool
    redirect: str | None
    text: str = ""
    latest_id: int = 0
    revisions: int = 0


@dataclass(slots=True)
class Revision:
    id: int
    parent_id: int
    time: datetime
    page: Page
    editor: Editor
    editor_edits: int
    page_revisions: int
    comment: str
    tags: tuple[str, ...]
    text: str
    sha1: str
    bytes_diff: int
    is_revert: bool = False
    reverted_by: "Revision | None" = None


@dataclass(frozen=True)
class SyntheticWiki:
    """The same arguments always give the same wiki."""

    name: str = "madewiki"
    seed: int = 1
    edits: int = 20_000
    first_month: str = "2016-01"
    last_month: str = "2026-07"

    def revisions(self, snapshot: str | None = None) -> Iterator[Revision]:
        """The edits up to the end of a snapshot's month, oldest first."""
        start, end = start_of(self.first_month), end_of(self.last_month)
        cut = end_of(snapshot or self.last_month)
        simulation = _Simulation(random.Random(self.seed))
        while simulation.last_id < self.edits:
            age = (simulation.last_id + simulation.dice.random()) / self.edits
            time = (start + (end - start) * age).replace(microsecond=0)
            if time >= cut:
                return
            yield from simulation.step(time, age, may_revert=simulation.last_id + 2 <= self.edits)


@dataclass
class _Simulation:
    dice: random.Random
    last_id: int = 0
    pages: list[Page] = field(default_factory=list)
    accounts: list[Editor] = field(default_factory=list)
    words: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.words = [
            "".join(self.dice.choices(_SYLLABLES, k=self.dice.randint(1, 4))) for _ in range(5000)
        ]

    def step(self, time: datetime, age: float, may_revert: bool) -> list[Revision]:
        """One edit, and at times its revert. `age` runs from 0 to 1 over the wiki's life."""
        page, editor = self._page(time), self._editor(time)
        before = page.text
        lines = [*before.split("\n")[-5:], self._phrase(self.dice.randint(3, 14))]
        text = f"#REDIRECT [[{page.redirect}]]" if page.redirect else "\n".join(lines).strip()
        edit = self._save(page, editor, time, text, self._tags(editor, age))
        odds_of_revert = 0.02 if editor.edits > 5 else 0.2
        if not (before and may_revert and self.dice.random() < odds_of_revert):
            return [edit]
        edit.reverted_by = self._save(page, self.accounts[0], time, before, ("mw-rollback",))
        edit.reverted_by.is_revert = True
        return [edit, edit.reverted_by]

    def _phrase(self, length: int) -> str:
        return " ".join(self.dice.choices(self.words, k=length)).capitalize()

    def _page(self, time: datetime) -> Page:
        if self.pages and self.dice.random() > 0.1:
            page = self.pages[int(len(self.pages) * self.dice.random() ** 2)]
            if not page.redirect:
                return page
        page_id = len(self.pages) + 1
        is_redirect = bool(self.pages) and self.dice.random() < 0.1
        page = Page(
            id=page_id,
            namespace=self.dice.choice(_NAMESPACE_ODDS),
            title=f"{self._phrase(2)} {page_id}",
            created=time,
            is_deleted=self.dice.random() < 0.04,
            redirect=self.dice.choice(self.pages).title if is_redirect else None,
        )
        self.pages.append(page)
        return page

    def _editor(self, time: datetime) -> Editor:
        roll = self.dice.random()
        if self.accounts and roll < 0.2:
            return Editor(f"2001:DB8:0:0:0:0:0:{self.dice.randrange(1 << 16):X}")
        if self.accounts and roll < 0.97:
            return self.accounts[int(len(self.accounts) * self.dice.random() ** 4)]
        user_id = len(self.accounts) + 1
        name, groups = {
            1: (f"Made admin {user_id}", ("sysop", "rollbacker")),
            2: (f"Made bot {user_id}", ("bot",)),
        }.get(user_id % 50, (f"Made editor {user_id}", ()))
        registered = time - timedelta(seconds=int(self.dice.expovariate(1 / 86_400)))
        self.accounts.append(Editor(name, user_id, groups, registered, first_edit=time))
        return self.accounts[-1]

    def _tags(self, editor: Editor, age: float) -> tuple[str, ...]:
        tags: tuple[str, ...] = ()
        if "bot" not in editor.groups:
            if self.dice.random() < 0.05 + 0.35 * age:
                tags += self.dice.choice(_MOBILE_TAGS)
            if self.dice.random() < 0.3 * age:
                tags += self.dice.choice(_EDITOR_TAGS)
        return tags

    def _save(
        self, page: Page, editor: Editor, time: datetime, text: str, tags: tuple[str, ...]
    ) -> Revision:
        self.last_id += 1
        editor.edits += 1
        page.revisions += 1
        revision = Revision(
            id=self.last_id,
            parent_id=page.latest_id,
            time=time,
            page=page,
            editor=editor,
            editor_edits=editor.edits,
            page_revisions=page.revisions,
            comment=self._phrase(self.dice.randrange(8)),
            tags=tags,
            text=text,
            sha1=sha1_of(text.encode()),
            bytes_diff=len(text) - len(page.text),
        )
        page.text, page.latest_id = text, revision.id
        return revision
