"""What each partition of history records about how it was made."""

from wikiedits_assets.inputs.classifier import Scope
from wikiedits_assets.inputs.manifest import BuildOptions, TsvFile
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.mediawiki.origin import Origin
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.tables.history.table import HISTORY


class HistoryCheckpoint(Coverage):
    origin: Origin
    input_rows: int
    """The rows that the input files should have given."""
    files: tuple[TsvFile, ...] = ()
    """Empty for history from XML, whose files xml_revisions records."""
    scope: Scope | None = None
    build: BuildOptions | None = None


def history_checkpoints(lake: Lakehouse, *wiki: str) -> dict[Partition, HistoryCheckpoint]:
    return HistoryCheckpoint.stored_in(lake.open(HISTORY), *wiki)
