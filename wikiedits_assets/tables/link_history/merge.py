"""Keeps link_history in step with content_history, reading only the pages that changed."""

from itertools import chain
from uuid import uuid4

from wikiedits_assets.inputs.wiki_options import wiki_options
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import name_of
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.wikitext.links import MODELS_WITH_LINKS
from wikiedits_assets.tables.by_page import WORK, outdated_pages, read_pages
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.content_history.texts import has_old_texts
from wikiedits_assets.tables.link_history.compute import Stretches
from wikiedits_assets.tables.link_history.table import LINK_HISTORY, LINK_PAGES
from wikiedits_assets.tables.namespaces.sites import dialect_of, site_of
from wikiedits_assets.tables.namespaces.table import NAMESPACES


def is_wanted(lake: Lakehouse, wiki: str) -> bool:
    return wiki_options(lake, wiki).links


def rules_version(lake: Lakehouse, wiki: str) -> str:
    """Returns a digest that changes when the same texts could give other rows."""
    namespaces = sorted(map(name_of, lake.open(NAMESPACES).paths((wiki,))))
    settings = site_of(lake, wiki).model_dump_json(exclude={"article_url"})
    return digest(namespaces, settings, has_old_texts(lake, wiki))


def draft_links(
    lake: Lakehouse, sql: AnySession, partition: PartitionValues, deep: bool
) -> Draft | None:
    # Opened first: a writer that reads a newer history then makes this commit fail.
    draft, history = Draft(lake.open(LINK_HISTORY), partition), lake.open(CONTENT_HISTORY)
    (wiki,) = partition
    if not (history.checkpoint(partition) and is_wanted(lake, wiki)):
        return None
    draft.sources = history.paths(partition)
    rows = sql.read_parquet(CONTENT_HISTORY.schema, draft.sources)
    due = sql.materialize(
        sql_beside(__file__, "page_fingerprints.sql"),
        revisions=sql.relation(f"SELECT *, {WORK} AS work FROM $rows", rows=rows),
    )
    read = _pages_read(lake, sql, draft)
    if deep or draft.stored.damaged(partition) or not sql.rows("FROM $read LIMIT 1", read=read):
        draft.replace_all(())
        deep = True
    pages = outdated_pages(sql, due, read, deep)
    reader = Stretches(wiki, dialect_of(lake, wiki), has_old_texts(lake, wiki))
    files = read_pages(lake, sql, draft.sources, pages, reader, MODELS_WITH_LINKS)
    computed = list(chain.from_iterable(files))
    changes = sql.materialize(
        sql_beside(__file__, "changed_rows.sql"),
        stored=sql.read_parquet(LINK_HISTORY.schema, draft.paths, addressed=True),
        computed=sql.read_parquet(LINK_HISTORY.schema, computed, addressed=True),
        pages=pages,
    )
    sql.apply_changes(draft, changes, computed)
    draft.report["pages"] = sql.value("SELECT count(*) FROM $pages", pages=pages)
    if draft.report["pages"] or deep:
        draft.checkpoint = _note_pages_read(lake, sql, wiki, read, due)
    return draft


def _pages_read(lake: Lakehouse, sql: AnySession, draft: Draft) -> Relation:
    """Returns the rows of link_pages that hold for the stored links, if they are all there."""
    stored = lake.open(LINK_PAGES)
    paths = [] if stored.damaged(draft.partition) else stored.paths(draft.partition)
    return sql.materialize(
        "FROM $rows WHERE build = $build",
        rows=sql.read_parquet(LINK_PAGES.schema, paths),
        build=draft.checkpoint or "",
    )


def _note_pages_read(
    lake: Lakehouse, sql: AnySession, wiki: str, before: Relation, now: Relation
) -> str:
    """Stores the pages of a new build, and returns its name.

    Those of the last build stay too, since the new one's links may never be committed.
    """
    build = uuid4().hex

    def prepare() -> Draft:
        draft = Draft(lake.open(LINK_PAGES), (wiki,))
        query = "FROM $before UNION ALL SELECT $wiki, $build, page_id, fingerprint FROM $now"
        given = {"before": before, "now": now, "wiki": wiki, "build": build}
        draft.replace_all(sql.write(LINK_PAGES, query, sql.new_folder(lake), **given))
        draft.checkpoint = build
        return draft

    write_audit_publish(prepare, lambda _: ())
    return build
