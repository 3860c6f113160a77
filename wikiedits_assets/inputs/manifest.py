"""What the lake remembers of its input files."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from resources.errors import UserError
from wikiedits_assets.inputs.checksums import checksum
from wikiedits_assets.inputs.classifier import Labels, Scope
from wikiedits_assets.mediawiki.origin import Origin, Span

Content = Literal["none", "current", "history"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class DumpFile(Record):
    path: Path
    sha256: str
    origin: Origin

    def problem(self) -> str | None:
        """Why this is no longer the file that was recorded."""
        if not self.path.is_file():
            return f"{self.path} is gone"
        if checksum(self.path) != self.sha256:
            return f"{self.path} has changed since it was loaded"
        return None

    def verify(self) -> None:
        if problem := self.problem():
            raise UserError(f"{problem}, so the partition stays as it is. Load the file again.")


class TsvFile(DumpFile):
    named_span: Span | None
    event_span: Span | None = None
    """The plausible times in the file, once it has been read."""
    rows: int | None = None
    """Its events, once it has been read."""
    rows_skipped: int = 0
    """Those before the month that the build starts from."""
    reader_version: int = 1

    @property
    def span(self) -> Span:
        return self.named_span or self.event_span or Span()


class Dump(Record):
    """One dump, in one file or several."""

    files: tuple[DumpFile, ...]

    @property
    def fingerprint(self) -> str:
        digests = "".join(sorted({file.sha256 for file in self.files}))
        return hashlib.sha256(digests.encode()).hexdigest()[:16]

    def __str__(self) -> str:
        others = len(self.files) - 1
        return self.files[0].path.name + (f" (and {others} more)" if others else "")


class XmlDump(Dump):
    """A dump that has not been read yet."""

    labels: Labels


class BuildOptions(Record):
    """How a wiki is built from the dump site. Later snapshots reuse these."""

    from_month: str | None = None
    content: Content = "none"


class InputManifest(Record):
    """The TSV files that one run brings to a snapshot."""

    tsv: tuple[TsvFile, ...] = ()
    scope: Scope | None = None
    build: BuildOptions | None = None
    """Set if the files came from the dump site."""
    is_rebuild: bool = False
    is_all: bool = False
    """Whether the snapshot's other TSV files go."""
