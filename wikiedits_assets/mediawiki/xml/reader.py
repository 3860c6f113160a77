"""Reads the chunks of an XML dump as Arrow tables, with one row per revision."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP
from wikiedits_assets.mediawiki.editors import ADDRESS
from wikiedits_assets.mediawiki.xml.chunks import Chunk, Header
from wikiedits_assets.mediawiki.xml.redirects import shown_by_text
from wikiedits_assets.mediawiki.xml.repairs import parse_leniently
from wikiedits_assets.mediawiki.xml.scanner import NotPlainError, ScannedTree
from wikiedits_assets.mediawiki.xml.slots import SLOTS, Content, content_of, is_visible
from wikiedits_assets.mediawiki.xml.tree import (
    ABSENT,
    ROOT,
    Elements,
    MalformedError,
    ParsedTree,
    Tree,
)
from wikiedits_assets.mediawiki.xml.values import numbers, times

__all__ = ["REVISIONS", "SLOTS", "read_chunk"]

_PAGE = pa.struct(
    {
        "page_id": BIGINT,
        "page_namespace_id": INT,
        "page_title": STRING,
        "page_is_redirect": BOOLEAN,
        "page_redirect_target": STRING,
    }
)
_REVISION = pa.struct(
    {
        "user_id": BIGINT,
        "user_text": STRING,
        "user_is_anonymous": BOOLEAN,
        "user_is_visible": BOOLEAN,
        "revision_id": BIGINT,
        "revision_parent_id": BIGINT,
        "revision_dt": TIMESTAMP,
        "revision_is_minor_edit": BOOLEAN,
        "revision_comment": STRING,
        "revision_comment_is_visible": BOOLEAN,
        "revision_sha1": STRING,
        "revision_size": BIGINT,
        "revision_content_is_visible": BOOLEAN,
        "revision_has_text": BOOLEAN,
        "revision_content_model": STRING,
        "revision_content_format": STRING,
        "revision_content_slots": SLOTS,
    }
)
REVISIONS = pa.schema([*_PAGE, *_REVISION])

Columns = dict[str, pa.Array]


def read_chunk(header: Header, chunk: Chunk) -> pa.Table:
    try:
        return rows_of(header, _tree(chunk))
    except MalformedError as error:
        raise chunk.error(error.line, error.cause) from None


def _tree(chunk: Chunk) -> Tree:
    with suppress(NotPlainError):
        return ScannedTree(chunk.xml)
    return ParsedTree(parse_leniently(chunk))


def rows_of(header: Header, tree: Tree) -> pa.Table:
    pages, revisions = tree.named("page"), tree.named("revision")
    for page in pages[tree.parents[pages] != ROOT]:
        raise tree.error(page, f"a <page> is opened inside a <{tree.name(tree.parents[page])}>")
    for revision in revisions[~np.isin(tree.parents[revisions], pages)]:
        raise tree.error(revision, "a <revision> stands elsewhere than directly in a <page>")
    page_of_revision = np.searchsorted(pages, tree.parents[revisions])
    content = content_of(tree, revisions)
    columns = {
        name: cells.take(page_of_revision) for name, cells in _pages(header, tree, pages).items()
    }
    columns |= _revisions(tree, revisions, content)
    columns |= _contributors(tree, tree.child(revisions, "contributor"))
    return pa.table(columns | _redirects(header, columns, content), schema=REVISIONS)


def _pages(header: Header, tree: Tree, pages: Elements) -> Columns:
    titles = header.titles.localized(_underscored(tree.text(tree.child(pages, "title"))))
    ids = numbers(tree, tree.child(pages, "id"))
    for page in pages[pc.or_(titles.is_null(), ids.is_null()).to_numpy(False)]:
        raise tree.error(page, "a page lacks its <title> or <id>")
    namespaces = numbers(tree, tree.child(pages, "ns"), INT)
    if namespaces.null_count:
        by_prefix = pa.array(map(header.titles.namespace_of, titles.to_pylist()), INT)
        namespaces = pc.coalesce(namespaces, by_prefix)
    redirects = tree.child(pages, "redirect")
    targets = header.titles.localized(_underscored(tree.attribute(redirects, "title")))
    return {
        "page_id": ids,
        "page_namespace_id": namespaces,
        "page_title": titles,
        "page_is_redirect": pa.array(redirects != ABSENT),
        "page_redirect_target": pc.if_else(pc.equal(targets, ""), None, targets),
    }


def _revisions(tree: Tree, revisions: Elements, content: Content) -> Columns:
    ids = numbers(tree, tree.child(revisions, "id"))
    for revision in revisions[ids.is_null().to_numpy(False)]:
        raise tree.error(revision, "a revision lacks its <id>")
    comments = tree.child(revisions, "comment")
    comment_is_visible = is_visible(tree, comments)
    main_text = content.main.field("content_body")
    return {
        "revision_id": ids,
        "revision_parent_id": numbers(tree, tree.child(revisions, "parentid")),
        "revision_dt": times(tree, tree.child(revisions, "timestamp")),
        "revision_is_minor_edit": pa.array(tree.child(revisions, "minor") != ABSENT),
        "revision_comment": pc.if_else(comment_is_visible, tree.text(comments).fill_null(""), None),
        "revision_comment_is_visible": comment_is_visible,
        "revision_sha1": content.sha1,
        "revision_size": content.size,
        "revision_content_is_visible": content.is_visible,
        # The size is unknown if any slot has been emptied.
        "revision_has_text": pc.and_(main_text.is_valid(), content.size.is_valid()),
        "revision_content_model": content.main.field("content_model"),
        "revision_content_format": content.main.field("content_format"),
        "revision_content_slots": content.slots,
    }


def _contributors(tree: Tree, contributors: Elements) -> Columns:
    visible = is_visible(tree, contributors)
    contributors = np.where(visible.to_numpy(False), contributors, ABSENT)
    addresses = tree.child(contributors, "ip")
    accounts = np.where(addresses == ABSENT, contributors, ABSENT)
    ids = numbers(tree, tree.child(accounts, "id"))
    names = tree.text(np.maximum(addresses, tree.child(accounts, "username")))
    is_anonymous = pa.array(addresses != ABSENT, mask=~tree.has_children(contributors))
    # Tools that write a dump from the API give an address as a name, with the id 0.
    if (has_no_id := pc.and_(pc.equal(ids.fill_null(0), 0), accounts != ABSENT)).true_count:
        is_address = pc.match_substring_regex(names, ADDRESS).fill_null(False)
        is_anonymous = pc.or_(is_anonymous, pc.and_(has_no_id, is_address))
    return {
        "user_id": pc.if_else(is_anonymous, None, ids),
        "user_text": names,
        "user_is_anonymous": is_anonymous,
        "user_is_visible": visible,
    }


def _redirects(header: Header, marked: Columns, content: Content) -> Columns:
    """What the dump does not mark is told from each revision's text, and settled by page later."""
    is_marked, targets = marked["page_is_redirect"], marked["page_redirect_target"]
    if header.marks_redirects and is_marked.true_count == len(targets) - targets.null_count:
        return {}
    texts = content.main.field("content_body")
    is_redirect, links = shown_by_text(texts, header.redirect_words, header.titles)
    is_wikitext = pc.equal(content.main.field("content_model"), "wikitext").fill_null(True)
    is_redirect = pc.and_kleene(is_redirect, is_wikitext)
    if header.marks_redirects is not False:
        is_redirect = pc.if_else(header.marks_redirects or texts.is_null(), False, is_redirect)
    is_redirect = pc.or_kleene(is_marked, is_redirect)
    return {
        "page_is_redirect": is_redirect,
        "page_redirect_target": pc.if_else(is_redirect, pc.coalesce(targets, links), None),
    }


def _underscored(titles: pa.StringArray) -> pa.StringArray:
    return pc.replace_substring(titles, " ", "_")
