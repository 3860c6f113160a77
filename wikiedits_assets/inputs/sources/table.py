"""The table of sources: a row for each dump, log and crawl that a wiki has taken in."""

from collections.abc import Callable
from uuid import uuid4

import pyarrow as pa

from wikiedits_assets.inputs.sources.source import Source, Sources
from wikiedits_assets.inputs.staged.upserts import WIKI
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_rows
from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, INT, STRING, TIMESTAMP, Column, Table
from wikiedits_assets.lakehouse.stored_table import StoredTable
from wikiedits_assets.notices import notices

_ORIGIN = pa.struct({"database": STRING, "host": STRING, "title": STRING})
_FILES = pa.list_(pa.struct({"path": STRING, "sha256": STRING, "origin": _ORIGIN}))

SOURCES = Table(
    name="wikiedits.sources",
    description="Each dump, log and crawl that a wiki has taken in.",
    wiki_column=WIKI.name,
    key=("number",),
    columns=(
        WIKI,
        Column("number", INT, "Its place in the order of loading."),
        Column("kind", STRING, "What it is.", labels=("tsv", "xml", "log", "crawl")),
        Column("files", _FILES, "Its files, whose checksums make its fingerprint."),
        Column("prefix", STRING, "Starts the names of the files that hold its staged rows."),
        Column("snapshot", STRING, "The month that it was loaded as."),
        Column(
            "stated",
            pa.struct({"first": TIMESTAMP, "last": TIMESTAMP}),
            "When its name or the user says that it was made.",
        ),
        Column("last_event", TIMESTAMP, "Its newest revision or log item."),
        Column("loaded", TIMESTAMP, "When the lake first took it in."),
        Column("reader_version", INT, "The version of the code that read it."),
        Column("date", TIMESTAMP, "The date by which it is ordered."),
        Column("lineage", INT, "The number of the last source that replaced the wiki, or 0."),
        Column("is_dropped", BOOLEAN, "Whether it was taken back."),
        Column("scope", STRING, "Whether it is the whole wiki.", labels=("complete", "partial")),
        Column("is_current_only", BOOLEAN, "Whether it has only each page's newest revision."),
        Column("has_text", BOOLEAN, "False for a stub dump."),
        Column("may_have_holes", BOOLEAN, "True for Wikimedia's content export."),
        Column("has_every_page", BOOLEAN, "Whether, with no known scope, it lacked no page."),
        Column("reused_page_ids", pa.list_(BIGINT), "The ids that meant other pages before it."),
        Column("lost_revision_ids", pa.list_(BIGINT), "The revisions that a restore had lost."),
    ),
)


def sources_of(lake: Lakehouse, wiki: str) -> Sources:
    return _read(lake.open(SOURCES), wiki)


def sources_by_wiki(lake: Lakehouse, *wiki: str) -> dict[str, Sources]:
    stored = lake.open(SOURCES)
    return {name: _read(stored, name) for (name,) in sorted(stored.checkpoints(wiki))}


def change_sources(lake: Lakehouse, wiki: str, change: Callable[[Sources], Sources]) -> None:
    def prepare() -> Draft | None:
        draft = Draft(lake.open(SOURCES), (wiki,))
        before = _read(draft.stored, wiki)
        return None if (after := change(before)) == before else _holding(draft, after)

    write_audit_publish(prepare, lambda _: ())


def mend_sources(lake: Lakehouse, wiki: str, checksums: set[str]) -> None:
    """Begins a lost list anew, if the files with these checksums are its last source."""
    draft = Draft(lake.open(SOURCES), (wiki,))
    if draft.checkpoint and draft.stored.damaged(draft.partition):
        last = Source.model_validate_json(draft.checkpoint)
        if last.files[0].sha256 in checksums:
            notices.warning(f"The list of {wiki}'s sources was lost. Load any other dump again.")
            _holding(draft, Sources((last,))).commit()


def _holding(draft: Draft, sources: Sources) -> Draft:
    lake, (wiki,) = draft.stored.lake, draft.partition
    rows = [
        source.model_dump() | source.model_dump(mode="json", include={"files"}) | {WIKI.name: wiki}
        for source in sources.all
    ]
    stem = f"{lake.scratch}/{uuid4().hex}"
    table = pa.Table.from_pylist(rows, SOURCES.schema)
    draft.replace_all(write_rows([table], lake.storage, stem, SOURCES))
    last = (sources.kept() or sources.all)[-1]
    draft.checkpoint = last.model_copy(update={"files": last.files[:1]}).model_dump_json()
    return draft


def _read(stored: StoredTable, wiki: str) -> Sources:
    rows = []
    for path in stored.paths((wiki,)):
        with stored.storage.parquet(path.location) as file:
            rows += file.read(use_threads=False).to_pylist()
    return Sources(tuple(map(Source.model_validate, rows)))
