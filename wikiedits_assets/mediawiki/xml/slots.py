"""The content of an XML dump's revisions: each slot's text, size and hash."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wikiedits_assets.lakehouse.schema import BIGINT, STRING
from wikiedits_assets.mediawiki.sha1 import BLANK_SHA1, all_in_base36, sha1_of
from wikiedits_assets.mediawiki.xml.tree import ABSENT, Elements, Tree
from wikiedits_assets.mediawiki.xml.values import numbers

SLOT = pa.struct(
    {
        "content_body": STRING,
        "content_format": STRING,
        "content_model": STRING,
        "content_sha1": STRING,
        "content_size": BIGINT,
        "origin_rev_id": BIGINT,
    }
)
SLOTS = pa.map_(STRING, SLOT)


@dataclass(frozen=True)
class Content:
    """Each array has an entry for each revision."""

    slots: pa.MapArray
    main: pa.StructArray
    is_visible: pa.BooleanArray
    sha1: pa.StringArray
    size: pa.Int64Array


def is_visible(tree: Tree, elements: Elements) -> pa.BooleanArray:
    return tree.attribute(elements, "deleted").is_null()


def content_of(tree: Tree, revisions: Elements) -> Content:
    """A <revision> holds its main slot itself, and each other slot in a <content>."""
    others = tree.children(revisions, "content")
    holders = np.sort(np.concatenate([revisions, others]))
    offsets = np.append(np.searchsorted(holders, revisions), len(holders))
    mains, counts = offsets[:-1], np.diff(offsets)
    revision_of_slot = np.repeat(np.arange(len(revisions)), counts)

    visible = is_visible(tree, tree.child(revisions, "text"))
    stated = np.where(visible.to_numpy(False), tree.child(revisions, "sha1"), ABSENT)
    # With several slots, the revision's hash is not that of any one text.
    own_hashes = np.where(counts == 1, stated, ABSENT)[revision_of_slot]
    read_slots = partial(_slots, tree, holders, visible.take(revision_of_slot), own_hashes)
    slots, roles = read_slots(own_hashes == ABSENT), _roles(tree, holders, mains)
    by_role = pa.MapArray.from_arrays(offsets, roles, slots, type=SLOTS)
    sha1 = _hashes(tree.text(stated))
    if len(others):
        # There an empty slot is blank only if the slots' hashes add up to the revision's.
        is_empty = pc.equal(slots.field("content_size"), 0).fill_null(False).to_numpy(False)
        in_doubt = np.logical_or.reduceat(is_empty, mains) & (counts > 1) & (stated != ABSENT)
        combined = _replaced(pa.nulls(len(mains), STRING), pa.array(in_doubt), by_role, _combined)
        is_emptied = in_doubt & ~pc.equal(combined, sha1).fill_null(False).to_numpy(False)
        if is_emptied.any():
            slots = read_slots((own_hashes == ABSENT) & ~is_emptied[revision_of_slot])
            by_role = pa.MapArray.from_arrays(offsets, roles, slots, type=SLOTS)
    main = slots.take(mains) if len(others) else slots
    size = main.field("content_size")
    sha1 = pc.if_else(counts == 1, pc.coalesce(sha1, main.field("content_sha1")), sha1)
    if len(others):
        sha1 = _replaced(sha1, pc.and_(sha1.is_null(), counts > 1), by_role, _combined)
        sizes = slots.field("content_size")
        is_unknown = np.logical_or.reduceat(sizes.is_null().to_numpy(False), mains)
        size = pa.array(np.add.reduceat(sizes.fill_null(0).to_numpy(), mains), mask=is_unknown)
    return Content(by_role, main, visible, sha1, size)


def _slots(
    tree: Tree,
    holders: Elements,
    revision_is_visible: pa.BooleanArray,
    hashes: Elements,
    is_blank_without_hash: NDArray[np.bool_],
) -> pa.StructArray:
    texts = tree.child(holders, "text")
    size = numbers(tree, texts, attribute="bytes")
    is_shown = pc.and_(revision_is_visible, is_visible(tree, texts)).to_numpy(False)
    shown = np.where(is_shown, texts, ABSENT)
    body = tree.text(shown)
    sha1 = pc.coalesce(_hashes(tree.attribute(shown, "sha1")), _hashes(tree.text(hashes)))

    # A stub's empty element stands for text that is kept elsewhere.
    seems_blank = pc.and_(
        pc.and_(body.is_null(), shown != ABSENT),
        pc.coalesce(pc.equal(size, 0), tree.attribute(shown, "id").is_null()),
    )
    # Wikimedia's export gives a size of 0 to texts that it has lost. Only the hash can tell,
    # unless the dump is from before there were hashes.
    is_blank = pc.and_(seems_blank, pc.coalesce(pc.equal(sha1, BLANK_SHA1), is_blank_without_hash))
    if is_blank.true_count:
        body = pc.if_else(is_blank, "", body)
    # WikiTeam's tools write 0 for a size that an old wiki does not tell.
    length = pc.binary_length(body).cast(BIGINT)
    is_believed = pc.or_(pc.greater(size, 0), pc.and_(pc.equal(size, 0), ~is_shown))
    size = pc.if_else(is_believed.fill_null(False), size, length)
    sha1 = _replaced(sha1, pc.and_(sha1.is_null(), body.is_valid()), body, _hashed)
    return pa.StructArray.from_arrays(
        [
            body,
            tree.text(tree.child(holders, "format")),
            tree.text(tree.child(holders, "model")),
            sha1,
            size,
            numbers(tree, tree.child(holders, "origin")),
        ],
        fields=list(SLOT),
    )


def _roles(tree: Tree, holders: Elements, mains: Elements) -> pa.StringArray:
    if len(holders) == len(mains):
        return pa.repeat("main", len(mains))
    is_main = np.isin(np.arange(len(holders)), mains)
    roles = pc.if_else(is_main, "main", tree.text(tree.child(holders, "role")))
    for holder in holders[roles.is_null().to_numpy(False)]:
        raise tree.error(holder, "a <content> lacks its <role>")
    keys = np.cumsum(is_main) * len(holders) + roles.dictionary_encode().indices.to_numpy()
    for holder in np.delete(holders, np.unique(keys, return_index=True)[1]):
        raise tree.error(int(holder), "a revision has two slots with one <role>")
    return roles


def _hashes(stated: pa.StringArray) -> pa.StringArray:
    """In base 36. Tools that write a dump from the API leave them hexadecimal."""
    lengths = pc.binary_length(stated)
    stated = pc.if_else(pc.equal(lengths, 0), None, stated)
    if not pc.equal(lengths, 40).true_count:
        return stated
    is_hex = pc.match_substring_regex(stated, "^[0-9a-fA-F]{40}$")
    return _replaced(stated, is_hex, stated, _from_hex)


def _from_hex(hashes: pa.StringArray) -> pa.StringArray:
    return all_in_base36(map(bytes.fromhex, hashes.to_pylist()))


def _hashed(texts: pa.StringArray) -> pa.StringArray:
    bodies = texts.view(pa.binary()).to_numpy(False)
    return all_in_base36(hashlib.sha1(body, usedforsecurity=False).digest() for body in bodies)


def _combined(revisions: pa.MapArray) -> pa.StringArray:
    return pa.array(map(_combined_sha1, revisions.to_pylist()), STRING)


def _combined_sha1(slots: list[tuple[str, dict[str, Any]]]) -> str | None:
    """As MediaWiki works it out: slot by slot, in the order of their roles."""
    hashes: list[str] = [slot["content_sha1"] for _, slot in sorted(slots)]
    if not all(hashes):
        return None
    return reduce(lambda so_far, sha1: sha1_of((so_far + sha1).encode()), hashes)


def _replaced(
    cells: pa.StringArray,
    where: pa.BooleanArray,
    sources: pa.Array,
    work_out: Callable[[pa.Array], pa.StringArray],
) -> pa.StringArray:
    if not where.true_count:
        return cells
    return pc.replace_with_mask(cells, where.fill_null(False), work_out(sources.filter(where)))
