"""Writes a synthetic wiki in the formats that Wikimedia publishes."""

import bz2
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from wikiedits_assets.demo.synthetic_wiki import NAMESPACES, Editor, Revision, SyntheticWiki
from wikiedits_assets.mediawiki.tsv.columns import LAYOUTS

_BLANK_ROW = dict.fromkeys(LAYOUTS[max(LAYOUTS)], "")


def write_bz2(path: Path, pieces: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with bz2.open(path, "wt", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
    return path


def history_lines(wiki: SyntheticWiki, snapshot: str | None = None) -> Iterator[str]:
    """A history dump in the newest layout, with a row for each revision and no others."""
    for revision in wiki.revisions(snapshot):
        yield _line(_event_cells(wiki.name, revision) | _editor_cells(revision))


def history_with_creations(wiki: SyntheticWiki, snapshot: str | None = None) -> Iterator[str]:
    """The same, with the events that create each account and each page."""
    for revision in wiki.revisions(snapshot):
        cells = _event_cells(wiki.name, revision) | _editor_cells(revision)
        if revision.editor.id and revision.editor_edits == 1:
            yield _line(_registration_cells(wiki.name, revision.editor))
        if not revision.parent_id:
            of_page = {name: cells[name] for name in cells if not name.startswith("revision_")}
            yield _line(of_page | {"event_entity": "page"})
        yield _line(cells)


def _line(cells: dict[str, str]) -> str:
    return "\t".join((_BLANK_ROW | cells).values()) + "\n"


def _registration_cells(wiki: str, editor: Editor) -> dict[str, str]:
    return {
        "wiki_db": wiki,
        "event_entity": "user",
        "event_type": "create",
        "event_timestamp": f"{editor.registered}.0",
        "user_id": str(editor.id),
        "user_text_historical": editor.name,
        "user_text": editor.name,
        "user_is_created_by_self": "true",
        "user_registration_timestamp": f"{editor.registered}.0",
    }


def _flag(value: object) -> str:
    return "true" if value else "false"


def _event_cells(wiki: str, revision: Revision) -> dict[str, str]:
    page, revert = revision.page, revision.reverted_by
    title, created = page.title.replace(" ", "_"), f"{page.created}.0"
    return {
        "wiki_db": wiki,
        "event_entity": "revision",
        "event_type": "create",
        "event_timestamp": f"{revision.time}.0",
        "event_comment": revision.comment,
        "page_id": str(page.id),
        "page_title_historical": title,
        "page_title": title,
        "page_namespace_historical": str(page.namespace),
        "page_namespace_is_content_historical": _flag(page.namespace == 0),
        "page_namespace": str(page.namespace),
        "page_namespace_is_content": _flag(page.namespace == 0),
        "page_is_redirect": _flag(page.redirect),
        "page_is_deleted": _flag(page.is_deleted),
        "page_creation_timestamp": created,
        "page_first_edit_timestamp": created,
        "page_revision_count": str(revision.page_revisions),
        "revision_id": str(revision.id),
        "revision_parent_id": str(revision.parent_id),
        "revision_minor_edit": "false",
        "revision_deleted_parts_are_suppressed": "false",
        "revision_text_bytes": str(len(revision.text)),
        "revision_text_bytes_diff": str(revision.bytes_diff),
        "revision_text_sha1": revision.sha1,
        "revision_is_deleted_by_page_deletion": _flag(page.is_deleted),
        "revision_is_identity_reverted": _flag(revert),
        "revision_first_identity_reverting_revision_id": str(revert.id) if revert else "",
        "revision_seconds_to_identity_revert": "0" if revert else "",
        "revision_is_identity_revert": _flag(revision.is_revert),
        "revision_is_from_before_page_creation": "false",
        "revision_tags": ",".join(revision.tags),
    }


def _editor_cells(revision: Revision) -> dict[str, str]:
    editor = revision.editor
    cells = {
        "event_user_text_historical": editor.name,
        "event_user_text": editor.name,
        "event_user_is_anonymous": _flag(not editor.id),
        "event_user_is_temporary": "false",
        "event_user_is_permanent": _flag(editor.id),
        "event_user_is_cross_wiki": "false",
    }
    if not editor.id:
        return cells
    groups, registered = ",".join(editor.groups), f"{editor.registered}.0"
    signs_of_a_bot = "name,group" if "bot" in editor.groups else ""
    return cells | {
        "event_user_id": str(editor.id),
        "event_user_central_id": str(editor.id + 1_000_000),
        "event_user_groups_historical": groups,
        "event_user_groups": groups,
        "event_user_is_bot_by_historical": signs_of_a_bot,
        "event_user_is_bot_by": signs_of_a_bot,
        "event_user_is_created_by_self": "true",
        "event_user_is_created_by_system": "false",
        "event_user_is_created_by_peer": "false",
        "event_user_registration_timestamp": registered,
        "event_user_creation_timestamp": registered,
        "event_user_first_edit_timestamp": f"{editor.first_edit}.0",
        "event_user_revision_count": str(revision.editor_edits),
    }


def xml_pieces(wiki: SyntheticWiki, snapshot: str | None = None) -> Iterator[str]:
    """A full-history XML dump, which like the real ones leaves out deleted pages."""
    namespaces = "".join(f'<namespace key="{k}">{v}</namespace>' for k, v in NAMESPACES.items())
    yield (
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">\n'
        f"<siteinfo><sitename>Made wiki</sitename><dbname>{wiki.name}</dbname>"
        f"<namespaces>{namespaces}</namespaces></siteinfo>\n"
    )
    kept = [revision for revision in wiki.revisions(snapshot) if not revision.page.is_deleted]
    kept.sort(key=lambda revision: revision.page.id)
    for page, revisions in groupby(kept, lambda revision: revision.page):
        title = f"{NAMESPACES[page.namespace]}:{page.title}".removeprefix(":")
        yield f"<page><title>{escape(title)}</title><ns>{page.namespace}</ns><id>{page.id}</id>\n"
        if page.redirect:
            yield f"<redirect title={quoteattr(page.redirect)}/>\n"
        yield from map(_revision_xml, revisions)
        yield "</page>\n"
    yield "</mediawiki>\n"


def _revision_xml(revision: Revision) -> str:
    editor = revision.editor
    account = f"<username>{editor.name}</username><id>{editor.id}</id>"
    parent = f"<parentid>{revision.parent_id}</parentid>" if revision.parent_id else ""
    return (
        f"<revision><id>{revision.id}</id>{parent}"
        f"<timestamp>{revision.time.isoformat()}Z</timestamp>"
        f"<contributor>{account if editor.id else f'<ip>{editor.name}</ip>'}</contributor>"
        f"<comment>{escape(revision.comment)}</comment><origin>{revision.id}</origin>"
        "<model>wikitext</model><format>text/x-wiki</format>"
        f'<text bytes="{len(revision.text)}" sha1="{revision.sha1}" xml:space="preserve">'
        f"{escape(revision.text)}</text><sha1>{revision.sha1}</sha1></revision>\n"
    )
