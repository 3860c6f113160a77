"""Parsed XML, kept as Parquet so that each file is parsed once for every table that it feeds."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import count

from filelock import FileLock

from resources.errors import UserError
from wikiedits_assets.inputs.manifest import DumpFile, StagedDump, XmlDump
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.storage import DONE, Storage
from wikiedits_assets.mediawiki.xml_chunks import Chunk, chunks, read_header
from wikiedits_assets.mediawiki.xml_reader import REVISIONS, write_chunks
from wikiedits_assets.parallel import in_processes
from wikiedits_assets.times import FIRST_WIKI_EDIT, tomorrow, utc_now

SCRUBBED = "scrubbed"
"""Marks a staged file that maintenance has taken text from, so that a new load parses it anew."""
_XML_BYTES_PER_FILE = 16 * 2**20
_DISAGREEMENTS = """
    SELECT count(DISTINCT revision_id) < count(DISTINCT hash(
        revision_id, page_id,
        user_is_visible, revision_comment_is_visible, revision_content_is_visible
    )) FROM dump"""


def staged_folder(storage: Storage, sha256: str = "") -> str:
    """In the warehouse, where every worker can reach it."""
    return f"{storage.warehouse}/staged/{sha256}".rstrip("/")


def staging_lock(lake: Lakehouse) -> FileLock:
    return lake.lock("staging")


def staged_paths(lake: Lakehouse, sql: AnySession, dumps: Iterable[XmlDump]) -> list[str]:
    """The dumps' Parquet files in order. Files are parsed only if they never were."""
    storage, files = lake.storage, {file.sha256: file for dump in dumps for file in dump.files}

    def unparsed() -> list[DumpFile]:
        markers = {f"{staged_folder(storage, key)}/{DONE}": file for key, file in files.items()}
        return [file for marker, file in markers.items() if not storage.exists(marker)]

    if unparsed():
        with staging_lock(lake):
            # On a cluster the executors' cores are shared out by file.
            has_all_cores = not sql.is_distributed or len(unparsed()) == 1
            sql.map(partial(_stage, storage, has_all_cores), unparsed())
    listings = (storage.files_in(staged_folder(storage, sha256)) for sha256 in files)
    return [path for listing in listings for path in listing if path.endswith(".parquet")]


def _stage(storage: Storage, has_all_cores: bool, file: DumpFile) -> None:
    folder = staged_folder(storage, file.sha256)
    file.verify()
    storage.delete_folder(folder)  # What a killed run left.
    try:
        header = read_header(file.path)
        with closing(chunks(file.path, header)) as documents:
            stems = (f"{folder}/{file.sha256[:16]}-{number:07}" for number in count())
            jobs = zip(stems, _batched(documents), strict=False)
            write = partial(write_chunks, storage, header)
            deque(in_processes(write, jobs) if has_all_cores else map(write, jobs), maxlen=0)
        file.verify()
    except UserError:
        storage.delete_folder(folder)
        raise
    storage.mark_done(folder)


def _batched(documents: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    batch: list[Chunk] = []
    for chunk in documents:
        batch.append(chunk)
        if sum(len(held.xml) for held in batch) >= _XML_BYTES_PER_FILE:
            yield batch
            batch = []
    if batch:
        yield batch


def profile_dump(lake: Lakehouse, sql: AnySession, dump: XmlDump) -> StagedDump:
    """Parses a dump that is being loaded, and sums it up."""
    for folder in (staged_folder(lake.storage, file.sha256) for file in dump.files):
        if lake.storage.exists(f"{folder}/{SCRUBBED}"):
            lake.storage.delete(f"{folder}/{DONE}")
    sql.register_parquet("dump", REVISIONS, staged_paths(lake, sql, [dump]))
    revisions, has_one_each, has_parents, has_text, last_edit = sql.row(
        """
        SELECT
            count(*),
            count(DISTINCT revision_id) = count(DISTINCT page_id),
            bool_or(revision_parent_id > 0),
            bool_or(revision_has_text AND revision_size IS DISTINCT FROM 0),
            max(revision_dt) FILTER (revision_dt BETWEEN $first AND $last)
        FROM dump
        """,
        first=FIRST_WIKI_EDIT,
        last=tomorrow(),
    )
    if not revisions:
        raise UserError(f"{dump} holds no revisions.")
    if len(dump.files) > 1 and sql.value(_DISAGREEMENTS):
        raise UserError(
            f"{dump} differ on what a revision holds, so they are not parts of one dump. "
            "Load them one at a time, oldest first."
        )
    return StagedDump(
        **{name: getattr(dump, name) for name in XmlDump.model_fields},
        accepted=utc_now(),
        revisions=revisions,
        is_current_only=bool(has_one_each and (dump.is_named_current or has_parents)),
        has_text=has_text,
        last_edit=last_edit,
    )
