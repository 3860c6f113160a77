"""The table in which a TSV's rows wait for history's step, and how that adopts them.

A staged partition has only the files that history lacks, and the checkpoint that it is due.
"""

from collections.abc import Iterable
from dataclasses import replace
from uuid import uuid4

from wikiedits_assets.inputs.manifest import BuildOptions, DumpFile
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.storage import DataPath, name_of, refuse_damaged
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.tables.history.checkpoint import HistoryCheckpoint, history_checkpoints
from wikiedits_assets.tables.history.table import HISTORY

STAGED_HISTORY = replace(
    HISTORY, name="wikiedits.staged_history", description="TSV files, read but not yet published."
)


def due_checkpoints(lake: Lakehouse, *wiki: str) -> dict[Partition, HistoryCheckpoint]:
    """Returns history's checkpoints as they will be once it has adopted what is staged."""
    staged = HistoryCheckpoint.stored_in(lake.open(STAGED_HISTORY), *wiki)
    return dict(sorted((history_checkpoints(lake, *wiki) | staged).items()))


def build_options(lake: Lakehouse, wiki: str) -> BuildOptions | None:
    """Returns the options of the wiki's newest snapshot that came from the dump site."""
    newest_first = reversed(due_checkpoints(lake, wiki).values())
    return next((checkpoint.build for checkpoint in newest_first if checkpoint.build), None)


def held_paths(lake: Lakehouse, partition: Partition, files: Iterable[DumpFile]) -> list[DataPath]:
    """Returns the intact files that hold these inputs' rows: the staged ones, or else history's.

    Files that another engine has rewritten mix the inputs, so they count only for all together.
    """
    staged, stored = (lake.open(t).intact_paths(partition) for t in (STAGED_HISTORY, HISTORY))
    found = {file.sha256: paths_from(file, staged) or paths_from(file, stored) for file in files}
    paths = [path for own in found.values() for path in own]
    checkpoint = history_checkpoints(lake, partition.wiki).get(partition)
    inputs = checkpoint.files if checkpoint else ()
    if inputs and all(file.sha256 in found and not paths_from(file, staged) for file in inputs):
        paths += [
            path for path in stored if not name_of(path).startswith((*map(prefix_of, inputs),))
        ]
    return paths


def paths_from(file: DumpFile, stored_paths: Iterable[DataPath]) -> list[DataPath]:
    """Returns those of the files that hold the input's rows."""
    return [path for path in stored_paths if name_of(path).startswith(prefix_of(file))]


def prefix_of(file: DumpFile) -> str:
    """Returns the start of the names of the Parquet files that hold an input's rows."""
    return file.sha256[:16]


def draft_from_staged(lake: Lakehouse, partition: Partition) -> Draft | None:
    """Links the staged files into history, so that a run which is killed loses none."""
    draft, staged = Draft(lake.open_for_writing(HISTORY), partition), lake.open(STAGED_HISTORY)
    if not (checkpoint := staged.checkpoint(partition)):
        return None
    refuse_damaged(staged.damaged(partition))
    files = HistoryCheckpoint.model_validate_json(checkpoint).files
    draft.removed = draft.before.keys() - held_paths(lake, partition, files)
    for path in staged.paths(partition):
        name = f"{name_of(path).removesuffix('.parquet')}-{uuid4().hex[:8]}.parquet"
        draft.added.append(draft.location_of(name))
        lake.storage.link(path.location, draft.added[-1])
    draft.checkpoint, draft.source_version = checkpoint, None
    return draft
