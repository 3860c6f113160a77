"""What an XML dump is, and so what it may change.

In doubt it takes the reading that deletes nothing and invents no newcomers.
"""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal

from resources.errors import UserError
from wikiedits_assets.mediawiki.dump_names import XmlName, month_span, xml_name
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.notices import counted

Scope = Literal["complete", "partial"]

ADD_THE_PART = "Add it, or pass --partial to load the rest as a part of the wiki."
_NAME_IT_HISTORY = "pages-meta-history in its name overrules that"
_CURRENT_EXPORT = "mediawiki_content_current"
_EXPORTS = {_CURRENT_EXPORT, "mediawiki_content_history"}


@dataclass(frozen=True)
class Labels:
    """What is said of a dump, before it is read."""

    paths: tuple[str, ...]
    stated_scope: Scope | None = None
    stated_time: datetime | None = None
    stated_snapshot: str | None = None
    is_listed: bool = False
    """Whether a checksum list names these files, and no others of their set."""

    @property
    def names(self) -> list[XmlName]:
        return [xml_name(path.rpartition("/")[2]) for path in self.paths]

    @property
    def made(self) -> Span:
        """When it was made, as closely as is known."""
        if self.stated_time:
            return Span(first=self.stated_time, last=self.stated_time)
        if self.stated_snapshot:
            return month_span(self.stated_snapshot, self.stated_snapshot)
        return self.names[0].day or Span()

    @property
    def snapshot(self) -> str | None:
        return self.stated_snapshot or self.names[0].snapshot


@dataclass(frozen=True)
class Profile:
    """What reading a dump shows."""

    revisions: int
    pages: int
    highest_revision_id: int
    pages_with_parents: int = 0
    """Those on which any revision names its parent."""
    pages_without_start: int = 0
    """Those whose oldest revision names a parent that the dump lacks."""


@dataclass(frozen=True)
class Classification:
    is_current_only: bool
    """If so it feeds only the content tables, and removes no revision of a page that it has."""
    scope: Scope | None
    """Only a complete dump removes the pages that it lacks. None where nothing tells."""
    explanation: str
    may_have_holes: bool = False
    """Wikimedia's content export lacks some live pages, so only history can show one deleted."""


def classify(labels: Labels, profile: Profile) -> Classification:
    why_current = _why_current(labels, profile)
    scope, why = _scope(labels, profile, is_current_only=bool(why_current))
    holds = f"current revisions ({why_current})" if why_current else "full history"
    extent, overruling = {
        "complete": ("the whole wiki", "--partial overrules that"),
        "partial": ("a part of the wiki", "--complete overrules that"),
        None: ("perhaps the whole wiki", "--complete or --partial says which"),
    }[scope]
    explanation = f"{holds} of {extent}, as {why}."
    if not labels.stated_scope:
        explanation += f" {overruling}."
    is_export = _kind(labels) == "export" or not _EXPORTS.isdisjoint(labels.paths[0].split("/"))
    if is_export:
        explanation += " It is Wikimedia's content export, which may lack texts and live pages."
    return Classification(bool(why_current), scope, explanation, may_have_holes=is_export)


def refuse_missing_part(labels: Labels) -> None:
    """Names show a part that is missing between others, though never a last one."""
    names = labels.names
    # An export's names skip the ids of deleted pages.
    if labels.stated_scope == "partial" or labels.is_listed or names[0].kind == "export":
        return
    if "articles" in (names[0].kind or "") and not labels.stated_scope:
        return
    for (_, last), (first, _) in pairwise(sorted(name.pages for name in names if name.pages)):
        if first > last + 1:
            raise UserError(
                f"The part with pages {last + 1} to {first - 1} is missing from the set of "
                f"{labels.paths[0].rpartition('/')[2]}. {ADD_THE_PART}"
            )


def _why_current(labels: Labels, profile: Profile) -> str | None:
    has_chains = profile.revisions > profile.pages and profile.pages_with_parents
    is_named_so = labels.names[0].is_current or _CURRENT_EXPORT in labels.paths[0].split("/")
    # A page that was edited while such a dump was written can stand in it twice.
    if is_named_so and (profile.pages_without_start or not has_chains):
        return "by its name"
    if profile.pages_without_start and (
        profile.revisions == profile.pages
        or (2 * profile.pages_without_start > profile.pages > profile.revisions / 2)
    ):
        return "its revisions name parents that it lacks"
    is_sparse = profile.highest_revision_id - profile.revisions > max(10, profile.revisions / 4)
    if profile.revisions == profile.pages and is_sparse and "history" not in _kind(labels):
        return "each page has one revision, and many ids are absent; " + _NAME_IT_HISTORY
    return None


def _scope(labels: Labels, profile: Profile, is_current_only: bool) -> tuple[Scope | None, str]:
    name, highest = labels.names[0], profile.highest_revision_id
    few_ids = f"it holds {counted(profile.revisions, 'revision')} with ids up to {highest:,}"
    share = profile.revisions / max(1, highest)
    if labels.stated_scope:
        return labels.stated_scope, "you said so"
    if "articles" in _kind(labels):
        return "partial", "a dump of articles leaves out user and talk pages"
    if labels.is_listed:
        return "complete", "its checksum list names no other file"
    # No wiki has deleted or replaced that much, so the file has been renamed.
    if share < (0.0001 if is_current_only else 0.001) and highest > 100_000:
        return "partial", few_ids
    if name.kind and not name.is_split:
        return "complete", "its name says so"
    if name.kind:
        first_page = min((name.pages[0] for name in labels.names if name.pages), default=2)
        if first_page <= 1 and (len(labels.paths) > 1 or name.kind == "export"):
            return None, "no checksum list shows that no last file is missing"
        return "partial", "its name gives a range of pages"
    if not is_current_only and share < 0.05 and highest > 1000:
        return "partial", few_ids
    if not is_current_only and 2 * profile.pages_without_start > profile.pages:
        return "partial", "most of its pages lack their first revisions"
    is_special_export = name.day and name.day.first == name.day.last
    if is_special_export and share < 0.5 and not is_current_only:
        return "partial", f"it is named like a Special:Export, and {few_ids}"
    return None, "nothing shows that pages are missing"


def _kind(labels: Labels) -> str:
    return labels.names[0].kind or ""
