"""Parses an XML dump into Parquet files, once for every table that it feeds."""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from uuid import uuid4

from resources.errors import UserError
from wikiedits_assets.ingest.dumps.page_redirects import settle_redirects
from wikiedits_assets.inputs.classifier import Labels, Profile, classify
from wikiedits_assets.inputs.discovery import snapshot_by_events
from wikiedits_assets.inputs.manifest import DumpFile, XmlDump
from wikiedits_assets.inputs.sources.source import READER_VERSIONS, Source
from wikiedits_assets.inputs.staged.read_files import ReadFile, ReadFiles
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.stored_table import digest
from wikiedits_assets.mediawiki.origin import Span
from wikiedits_assets.mediawiki.xml.chunks import Listing, chunks, read_header
from wikiedits_assets.mediawiki.xml.reader import REVISIONS, read_chunk
from wikiedits_assets.mediawiki.xml.redirects import words_saved_beside
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.parallel import in_threads
from wikiedits_assets.progress import note_done
from wikiedits_assets.tables.content_history.adoption import write_adoptable
from wikiedits_assets.times import FIRST_WIKI_EDIT, tomorrow, utc_now

_DISAGREEMENTS = """
    SELECT count(DISTINCT revision_id) < count(DISTINCT hash(
        revision_id, page_id,
        user_is_visible, revision_comment_is_visible, revision_content_is_visible
    )) FROM $dump"""
_ON_SEVERAL_PAGES = """
    SELECT count(*), min(revision_id) FROM (
        SELECT revision_id FROM $dump GROUP BY revision_id HAVING min(page_id) < max(page_id)
    )"""


@dataclass
class ParsedDump:
    """A dump that has been read. No table has its files yet."""

    source: Source
    paths: list[str]
    listing: Listing | None
    is_scope_stated: bool = False


@dataclass(frozen=True)
class XmlReader:
    read_files: ReadFiles
    labels: Labels
    snapshot: str | None
    """None where only the dump's last edit can tell."""
    redirect_words: Collection[str] = ()
    has_all_cores: bool = True

    def key(self, path: Path, checksum: str) -> str:
        words = sorted({*self.redirect_words, *words_saved_beside(path)})
        return digest(checksum.lower(), READER_VERSIONS["xml"], words)

    def read(self, job: tuple[str, DumpFile]) -> ReadFile:
        key, file = job
        read = self.read_files.read_once(key, partial(self._write, file))
        note_done(file.path)
        return read

    def _write(self, file: DumpFile, stem: str) -> tuple[ReadFile, list[str]]:
        file.verify()
        header, made = read_header(file.path), self.labels.made
        header = replace(header, redirect_words=header.redirect_words.union(self.redirect_words))
        storage, wiki = self.read_files.storage, self.read_files.wiki
        with closing(chunks(file.path, header)) as documents:
            parse = partial(read_chunk, header)
            revisions = (
                in_threads(parse, documents) if self.has_all_cores else map(parse, documents)
            )
            date = None if made == Span() else made.first
            paths = write_adoptable(revisions, storage, stem, wiki, date)
        file.verify()
        return ReadFile(file=file, snapshot=self.snapshot, listing=header.listing), paths


def parse_dump(
    sql: AnySession, reader: XmlReader, dump: XmlDump, keys: Sequence[str] = ()
) -> ParsedDump:
    """Reads and classifies a dump, and says what it was taken for."""
    prefix, read_files = uuid4().hex[:16], reader.read_files
    keys = keys or [reader.key(file.path, file.sha256) for file in dump.files]
    # On a cluster the executors' cores are shared out by file.
    reader = replace(reader, has_all_cores=not sql.is_distributed or len(keys) == 1)
    read = sql.map(reader.read, [*zip(keys, dump.files, strict=True)])
    paths = [
        path
        for number, key in enumerate(keys)
        for path in read_files.links(key, read[number], f"{prefix}-{number:05}")
    ]
    paths = settle_redirects(read_files.storage, sql, paths)
    rows = sql.read_parquet(REVISIONS, paths)
    query = sql_beside(__file__, "dump_profile.sql")
    *counts, has_text, last_edit = sql.row(query, dump=rows, first=FIRST_WIKI_EDIT, last=tomorrow())
    if not (profile := Profile(*counts)).revisions:
        raise UserError(f"{dump} holds no revisions.")
    if len(dump.files) > 1 and sql.value(_DISAGREEMENTS, dump=rows):
        raise UserError(
            f"{dump} differ on what a revision holds, so they are not parts of one dump. "
            "Load them one at a time, oldest first."
        )
    _warn_of_losses(sql, dump, rows)
    taken_for = classify(dump.labels, profile)
    notices.info(f"{dump}: {taken_for.explanation}")
    source = Source(
        kind="xml",
        files=dump.files,
        prefix=prefix,
        snapshot=reader.snapshot or snapshot_by_events(dump.files[0].path, last_edit),
        stated=dump.labels.made,
        last_event=last_edit,
        loaded=utc_now(),
        reader_version=READER_VERSIONS["xml"],
        scope=taken_for.scope,
        is_current_only=taken_for.is_current_only,
        has_text=has_text,
        may_have_holes=taken_for.may_have_holes,
    )
    return ParsedDump(source, paths, read[0].listing, dump.labels.stated_scope is not None)


def _warn_of_losses(sql: AnySession, dump: XmlDump, rows: Relation) -> None:
    shared, example = sql.row(_ON_SEVERAL_PAGES, dump=rows)
    if shared:
        notices.warning(
            f"{dump} has {counted(shared, 'revision id')} on more than one page, such as "
            f"{example}. Each is kept only on the last, so the others may lack it or be missing."
        )
    if not sql.value("SELECT bool_or(revision_content_is_visible) FROM $dump", dump=rows):
        notices.warning(
            f"Every text in {dump} is hidden. WikiTeam's tools write that when a wiki refuses "
            "them its text, so a dump made with a login may have it."
        )
