"""What each partition of history records about how it was made."""

from resources.lakehouse import Lakehouse
from wikiedits_assets.core.snapshots import Coverage, Partition
from wikiedits_assets.dumps.records import BuildOptions, Origin, Scope, TsvFile
from wikiedits_assets.history.table import HISTORY


class HistoryRecord(Coverage):
    origin: Origin
    input_rows: int
    """The rows that the input files should have given."""
    files: tuple[TsvFile, ...] = ()
    """Empty for history from XML, whose files xml_revisions records."""
    scope: Scope | None = None
    build: BuildOptions | None = None


def history_records(lake: Lakehouse) -> dict[Partition, HistoryRecord]:
    return HistoryRecord.stored_in(lake.open(HISTORY))


def build_options(lake: Lakehouse, wiki: str) -> BuildOptions | None:
    """The options of the wiki's newest snapshot that came from the dump site."""
    records = reversed(history_records(lake).items())
    return next((r.build for key, r in records if key.wiki == wiki and r.build), None)
