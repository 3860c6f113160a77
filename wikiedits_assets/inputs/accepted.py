"""Which staged XML dumps make up each snapshot of a wiki."""

from itertools import takewhile
from pathlib import Path

from pydantic import TypeAdapter

from wikiedits_assets.inputs.manifest import DumpFile, StagedDump
from wikiedits_assets.inputs.xml_staging import staged_paths
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.storage import replace_text
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.mediawiki.xml_reader import REVISIONS
from wikiedits_assets.times import utc_now

_DUMPS = TypeAdapter(list[StagedDump])


def staged_dumps(lake: Lakehouse, partition: Partition) -> list[StagedDump]:
    """The dumps that make up a partition of xml_revisions, oldest first."""
    path = _list_path(lake, partition)
    return _DUMPS.validate_json(path.read_bytes()) if path.exists() else []


def staged_dumps_of_wiki(lake: Lakehouse, wiki: str) -> list[StagedDump]:
    snapshots = [path.stem for path in _list_path(lake, Partition(wiki, "")).parent.glob("*.json")]
    dumps = [dump for month in snapshots for dump in staged_dumps(lake, Partition(wiki, month))]
    return sorted(dumps, key=lambda dump: dump.accepted)


def staged_files(lake: Lakehouse, wiki: str) -> list[DumpFile]:
    return [file for dump in staged_dumps_of_wiki(lake, wiki) for file in dump.files]


def staged_wikis(lake: Lakehouse) -> list[str]:
    return sorted(folder.name for folder in lake.home.glob("staged/wikis/*/"))


def forget_dumps(lake: Lakehouse, partition: Partition) -> None:
    _list_path(lake, partition).unlink(missing_ok=True)


def accept(lake: Lakehouse, sql: AnySession, partition: Partition, dump: StagedDump) -> None:
    """Adds a dump to the partition, in place of older ones that it makes needless."""
    with lake.lock(f"staged-{partition.wiki}"):
        others = [d for d in staged_dumps(lake, partition) if d.fingerprint != dump.fingerprint]
        older = list(takewhile(lambda other: other.made.first <= dump.made.last, others))
        kept = [other for other in older if not _supersedes(lake, sql, dump, other)]
        accepted = dump.model_copy(update={"accepted": utc_now()})
        listed = _DUMPS.dump_json([*kept, accepted, *others[len(older) :]], indent=1)
        replace_text(_list_path(lake, partition), listed.decode())


def _supersedes(lake: Lakehouse, sql: AnySession, new: StagedDump, old: StagedDump) -> bool:
    if (new.is_current_only and not old.is_current_only) or (old.has_text and not new.has_text):
        return False
    if new.scope == "complete":
        return True
    if old.scope == "complete":
        return False  # It is what shows the snapshot to be whole.
    sql.register_parquet("newer", REVISIONS, staged_paths(lake, sql, [new]))
    sql.register_parquet("older", REVISIONS, staged_paths(lake, sql, [old]))
    return not sql.value("SELECT count(*) FROM older ANTI JOIN newer USING (revision_id)")


def _list_path(lake: Lakehouse, partition: Partition) -> Path:
    return lake.home / "staged" / "wikis" / partition.wiki / f"{partition.snapshot}.json"
