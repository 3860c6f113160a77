"""Brings a lake of format 1 up to date. Reading one needs no upgrade; writing does."""

import shutil
from functools import partial
from pathlib import Path
from uuid import uuid4

from wikiedits_assets.ingest.upgrade_facts import upgrade_facts
from wikiedits_assets.inputs.manifest import StagedDump
from wikiedits_assets.inputs.xml_revisions import (
    XML_REVISIONS,
    dumps_in,
    list_dumps,
    write_without_text,
)
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.ownership import has_owner
from wikiedits_assets.mediawiki.snapshots import Partition
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.content_history.checkpoint import content_checkpoint
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY


def needs_upgrade(lake: Lakehouse) -> bool:
    return (lake.home / "staged").exists()


def upgrade(lake: Lakehouse) -> None:
    """Format 1 kept staged XML in loose files, listed in the folder `staged`. Safe to repeat."""
    if not needs_upgrade(lake):
        return
    lists = lake.home / "staged"
    with lake.lock("upgrade"):
        notices.info("Upgrading the lake to format 2: its staged XML moves into a table.")
        for path in sorted(lists.glob("wikis/*/*.json")):
            write_audit_publish(partial(_draft, lake, path), lambda _: ())
        for folder in lists.glob("wikis/*"):
            upgrade_facts(lake, folder.name)
        storage, root = lake.storage, f"{lake.storage.warehouse}/staged"
        found = {path.removeprefix(f"{root}/").partition("/")[0] for path in storage.files_in(root)}
        # In a shared warehouse, even a listed file may be another lake's too.
        for name in found if has_owner(storage) else ():
            storage.delete_folder(f"{root}/{name}")
        shutil.rmtree(lists, ignore_errors=True)


def _draft(lake: Lakehouse, listing: Path) -> Draft | None:
    partition = Partition(listing.parent.name, listing.stem)
    if (draft := Draft(lake.open(XML_REVISIONS), partition)).checkpoint:
        return None
    dumps = [_staged(draft, dump) for dump in dumps_in(listing.read_text())]
    list_dumps(draft, [dump for dump in dumps if dump])
    return draft


def _staged(draft: Draft, dump: StagedDump) -> StagedDump | None:
    """Its text comes along if it was never merged, or may be needed to repair the content."""
    lake, wiki, prefix = draft.stored.lake, draft.partition[0], uuid4().hex[:16]
    folders = [f"{lake.storage.warehouse}/staged/{file.sha256}" for file in dump.files]
    if not all(lake.storage.size(f"{folder}/done") is not None for folder in folders):
        notices.warning(f"The staged files of {dump} are gone. Load it again to rebuild from it.")
        return None
    paths = [
        p for folder in folders for p in lake.storage.files_in(folder) if p.endswith(".parquet")
    ]
    content, is_damaged = (
        content_checkpoint(lake, wiki),
        lake.open(CONTENT_HISTORY).damaged((wiki,)),
    )
    is_scrubbed = any(lake.storage.size(f"{folder}/scrubbed") is not None for folder in folders)
    is_merged = content is not None and dump.accepted in content.considered
    if holds_text := not is_merged or (bool(is_damaged) and not is_scrubbed):
        for number, path in enumerate(paths):
            lake.storage.copy(path, copy := f"{lake.scratch}/{prefix}-{number:07}.parquet")
            draft.added.append(copy)
    else:
        draft.added += write_without_text(lake, paths, prefix)
    return dump.model_copy(update={"prefix": prefix, "holds_text": holds_text})
