"""Parses an XML dump into Parquet files, once for every table that it feeds."""

from collections import deque
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from uuid import uuid4

from resources.errors import UserError
from wikiedits_assets.inputs.classifier import Profile, classify
from wikiedits_assets.inputs.discovery import snapshot_by_events
from wikiedits_assets.inputs.manifest import DumpFile, XmlDump
from wikiedits_assets.inputs.sources.source import READER_VERSIONS, Source
from wikiedits_assets.inputs.staged.page_redirects import settle_redirects
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.sql_files import sql_beside
from wikiedits_assets.lakehouse.storage import Storage
from wikiedits_assets.mediawiki.xml.chunks import chunks, read_header
from wikiedits_assets.mediawiki.xml.reader import REVISIONS, write_chunk
from wikiedits_assets.notices import counted, notices
from wikiedits_assets.parallel import in_threads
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
    """Its files are scratch until xml_revisions takes them, so a refused dump leaves nothing."""

    source: Source
    paths: list[str]
    is_scope_stated: bool = False


def parse_dump(
    lake: Lakehouse,
    sql: AnySession,
    dump: XmlDump,
    redirect_words: Collection[str] = (),
    snapshot: str | None = None,
) -> ParsedDump:
    """Reads and classifies it, and says what it was taken for."""
    prefix, folder = uuid4().hex[:16], sql.new_folder(lake)
    jobs = [(f"{folder}/{prefix}-{number:05}", file) for number, file in enumerate(dump.files)]
    # On a cluster the executors' cores are shared out by file.
    has_all_cores = not sql.is_distributed or len(jobs) == 1
    sql.map(partial(_parse_file, lake.storage, has_all_cores, redirect_words), jobs)
    paths = [path for path in lake.storage.files_in(folder) if path.endswith(".parquet")]
    paths = settle_redirects(lake.storage, sql, paths)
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
        snapshot=snapshot
        or dump.labels.snapshot
        or snapshot_by_events(dump.files[0].path, last_edit),
        stated=dump.labels.made,
        last_event=last_edit,
        loaded=utc_now(),
        reader_version=READER_VERSIONS["xml"],
        scope=taken_for.scope,
        is_current_only=taken_for.is_current_only,
        has_text=has_text,
        may_have_holes=taken_for.may_have_holes,
    )
    return ParsedDump(source, paths, is_scope_stated=dump.labels.stated_scope is not None)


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


def _parse_file(
    storage: Storage, has_all_cores: bool, words: Collection[str], job: tuple[str, DumpFile]
) -> None:
    stem, file = job
    file.verify()
    header = read_header(file.path)
    header = replace(header, redirect_words=header.redirect_words.union(words))
    with closing(chunks(file.path, header)) as documents:
        jobs = zip((f"{stem}-{n:07}" for n in count()), documents, strict=False)
        write = partial(write_chunk, storage, header)
        deque(in_threads(write, jobs) if has_all_cores else map(write, jobs), maxlen=0)
    file.verify()
