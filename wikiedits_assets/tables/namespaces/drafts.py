"""Drafts of a wiki's namespaces. A dump knows less than the API, and takes nothing away."""

from collections.abc import Iterable

import pyarrow as pa

from wikiedits_assets.inputs.staged.upserts import WIKI, upsert
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.api.site_info import SiteInfo
from wikiedits_assets.mediawiki.namespaces import Namespace
from wikiedits_assets.mediawiki.xml.chunks import Listing
from wikiedits_assets.tables.namespaces.table import NAMESPACES, NamespacesCheckpoint

_ROW = pa.struct(field for field in NAMESPACES.schema if field.name != WIKI.name)


def draft_from_api(lake: Lakehouse, sql: Session, wiki: str, site: SiteInfo) -> Draft:
    draft = Draft(lake.open(NAMESPACES), (wiki,))
    draft.removed.update(draft.stored.damaged((wiki,)))  # The wiki gives every row again.
    replace_namespaces(sql, draft, site.namespaces)
    checkpoint = NamespacesCheckpoint(
        is_from_api=True, redirect_words=site.redirect_words, site=site.settings
    )
    draft.checkpoint = checkpoint.model_dump_json()
    return draft


def draft_from_dump(
    lake: Lakehouse, sql: Session, wiki: str, listed: Listing | None, is_newest: bool
) -> Draft | None:
    """Returns the draft that adds a dump's namespaces, or None if it would change nothing.

    Only the newest dump renames any, since titles are spelt as in that one.
    """
    if not listed:
        return None
    draft = Draft(lake.open(NAMESPACES), (wiki,))
    checkpoint = NamespacesCheckpoint.model_validate_json(draft.checkpoint or "{}")
    if not (is_from_api := checkpoint.is_from_api):  # Then a dump gives every row again.
        draft.removed.update(draft.stored.damaged((wiki,)))
    rows = sql.rows("FROM $rows", rows=sql.read_parquet(pa.schema(_ROW), draft.paths))
    known = {space.id: space for space in map(Namespace._make, rows)}
    merged = dict(known)
    for space in listed.namespaces:
        if (old := known.get(space.id)) is None:
            merged[space.id] = space
        elif is_newest and not is_from_api:
            merged[space.id] = space._replace(is_content=old.is_content)
    older, newer = (checkpoint.site, listed.site) if is_newest else (listed.site, checkpoint.site)
    site = older.model_copy(update=newer.model_dump(exclude_none=True))
    if merged == known and (is_from_api or site == checkpoint.site):
        return None
    if not is_from_api:
        draft.checkpoint = NamespacesCheckpoint(site=site).model_dump_json()
    replace_namespaces(sql, draft, merged.values())
    return draft


def replace_namespaces(sql: Session, draft: Draft, namespaces: Iterable[Namespace]) -> None:
    rows = pa.table(pa.array(map(tuple, namespaces), _ROW))
    upsert(sql, draft, sql.from_arrow(rows), outdated="true")
    draft.checkpoint = draft.checkpoint or "{}"
