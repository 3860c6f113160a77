"""The input files that an unfinished load has read, kept so that its next run reads only the rest.

Each has a folder of Parquet files, and a record that is written last. Tables take links to those
files, so a commit that fails or is killed loses none.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

from filelock import Timeout
from pydantic import Field, ValidationError

from wikiedits_assets.inputs.manifest import DumpFile, Record, TsvFile
from wikiedits_assets.inputs.sources.table import sources_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.storage import Storage, name_of
from wikiedits_assets.mediawiki.xml.chunks import Listing
from wikiedits_assets.notices import counted, in_bytes, notices
from wikiedits_assets.times import utc_now

_RECORD = "read.json"


class ReadFile(Record):
    file: TsvFile | DumpFile
    snapshot: str | None
    listing: Listing | None = None
    sizes: dict[str, int] = Field(default={})
    """The size of each Parquet file, by name and in order."""
    finished: datetime = datetime.min

    @property
    def size(self) -> int:
        return sum(self.sizes.values())


@dataclass(frozen=True)
class ReadFiles:
    """One wiki's. A key stands for a file's checksum, and all else that shapes its rows."""

    storage: Storage
    wiki: str
    folder: str

    def find(self, key: str) -> ReadFile | None:
        """Returns the record, if there is one and all its files are whole."""
        with suppress(ValidationError):
            text = self.storage.read_text(f"{self.folder}/{key}/{_RECORD}")
            read = ReadFile.model_validate_json(text or "")
            if list(map(self.storage.size, self.paths(key, read))) == [*read.sizes.values()]:
                return read
        return None

    def all(self) -> dict[str, ReadFile]:
        records = [path for path in self.storage.files_in(self.folder) if name_of(path) == _RECORD]
        keys = [path.split("/")[-2] for path in records]
        return {key: read for key in keys if (read := self.find(key))}

    def paths(self, key: str, read: ReadFile) -> list[str]:
        return [f"{self.folder}/{key}/{name}" for name in read.sizes]

    def read_once(self, key: str, read: Callable[[str], tuple[ReadFile, list[str]]]) -> ReadFile:
        """Returns the record. If there is none, `read` writes files whose paths start as told."""
        if found := self.find(key):
            return found
        record, paths = read(f"{self.folder}/{key}/{uuid4().hex[:16]}")
        for path in paths:
            self.storage.sync(path)
        sizes = {name_of(path): self.storage.size(path) for path in paths}
        record = record.model_copy(update={"sizes": sizes, "finished": utc_now()})
        self.storage.write_text(f"{self.folder}/{key}/{_RECORD}", record.model_dump_json())
        return record

    def links(self, key: str, read: ReadFile, prefix: str) -> list[str]:
        """Returns the rows as files that a draft may take, whose names start with `prefix`."""
        folder, paths = f"{self.folder}/{uuid4().hex}", self.paths(key, read)
        links = [f"{folder}/{prefix}-{number:05}.parquet" for number in range(len(paths))]
        for path, link in zip(paths, links, strict=True):
            self.storage.link(path, link)
        return links

    def waiting_note(self) -> str | None:
        """Tells the user what takes the room, if anything does, and how to free it."""
        if not (sizes := [read.size for read in self.all().values()]):
            return None
        return (
            f"{self.wiki}: an unfinished load has read {counted(len(sizes), 'file')} into "
            f"{in_bytes(sum(sizes))}, kept for its next run. To free that: "
            "wikiedits maintain --expire-days 0"
        )

    def keep_only(self, keys: Iterable[str]) -> None:
        """Deletes the others, with any links and half-read files."""
        if not (kept := {*keys}):
            self.storage.delete_folder(self.folder)
        for key in {path.split("/")[-2] for path in self.storage.files_in(self.folder)} - kept:
            self.storage.delete_folder(f"{self.folder}/{key}")


def _root(storage: Storage) -> str:
    """It lies in the warehouse, where a cluster's workers reach it and links take no room."""
    return f"{storage.warehouse}/wikiedits/unfinished"


def read_files_of(lake: Lakehouse, wiki: str) -> ReadFiles:
    return ReadFiles(lake.storage, wiki, f"{_root(lake.storage)}/{wiki}")


def unfinished_wikis(lake: Lakehouse) -> list[str]:
    return sorted({path.split("/")[-3] for path in lake.storage.files_in(_root(lake.storage))})


@contextmanager
def holding(lake: Lakehouse, wiki: str, waits: bool = True) -> Iterator[ReadFiles]:
    """Locks a wiki's read files, and clears away links and half-read files before and after."""
    _ = lake.catalog  # It refuses a warehouse that is another's.
    lock, files = lake.lock(f"read-{wiki}"), read_files_of(lake, wiki)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if not waits:
            raise
        notices.info(f"Waiting for another run, which is reading {wiki}.")
        held = lock.acquire()
    with held:
        files.keep_only(files.all())
        try:
            yield files
        finally:
            files.keep_only(files.all())


@contextmanager
def resumable(lake: Lakehouse, wiki: str) -> Iterator[ReadFiles]:
    """Holds a wiki's read files for a load. If that ends well, those that the lake has go."""
    with holding(lake, wiki) as files:
        if earlier := len(files.all()):
            notices.info(
                f"{wiki}: an earlier run has read {counted(earlier, 'file')}. "
                "This one goes on from there, as far as its files and options are the same."
            )
        try:
            yield files
            loaded = {f.sha256 for source in sources_of(lake, wiki).kept() for f in source.files}
            files.keep_only(k for k, read in files.all().items() if read.file.sha256 not in loaded)
        finally:
            if note := files.waiting_note():
                notices.info(note)
