"""Format 2 has a table for staged XML, which format 1 kept in loose files, and packs its text."""

import json
import shutil
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from wikiedits_assets.inputs.site.downloads import site_paths
from wikiedits_assets.inputs.staged.revisions import XML_REVISIONS, write_without_text
from wikiedits_assets.lakehouse.audit import write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.merge import rewrite_files
from wikiedits_assets.lakehouse.duckdb.session import Session, connect
from wikiedits_assets.lakehouse.iceberg.ownership import has_owner
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.migrations.api_facts import migrate_facts
from wikiedits_assets.migrations.checkpoints import rewrite_checkpoints
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.content_history.table import CONTENT_HISTORY
from wikiedits_assets.tables.coverage import Capabilities
from wikiedits_assets.tables.discovery import public_tables
from wikiedits_assets.tables.edit_events.table import EDIT_EVENTS
from wikiedits_assets.tables.edit_hourly_live.table import EDIT_HOURLY_LIVE
from wikiedits_assets.tables.history.checkpoint import history_checkpoints
from wikiedits_assets.tables.history.table import HISTORY


def read_checkpoint(lake: Lakehouse, table: Table, partition: PartitionValues, text: str) -> str:
    if table not in (EDIT_EVENTS, EDIT_HOURLY_LIVE) and (
        not table.has_snapshots or table == XML_REVISIONS
    ):
        return text
    checkpoint = json.loads(text)
    if table.has_snapshots:
        checkpoint = _with_flags(checkpoint)
    for progress in checkpoint.get("wikis", {}).values():
        if "clock" in progress:
            progress["watermark"] = progress.pop("clock")
        if progress.get("base"):
            progress["base"] = _with_flags(progress["base"])
        if progress.get("events", 0) is None:
            del progress["events"]
    return text if checkpoint == json.loads(text) else json.dumps(checkpoint)


def migrate(lake: Lakehouse) -> None:
    for table in public_tables():
        rewrite_checkpoints(lake, table, read_checkpoint)
    _move_staged_files(lake)
    _delete_redacted_downloads(lake)
    with connect(lake.settings, lake.scratch) as connection:
        for partition in lake.open(CONTENT_HISTORY).partitions():
            write_audit_publish(
                partial(_packed, lake, Session(connection), partition), lambda _: ()
            )


def _with_flags(coverage: dict[str, Any]) -> dict[str, Any]:
    """Format 1 stored none. There, Wikimedia's history can tell everything, and XML nothing."""
    return dict.fromkeys(Capabilities.model_fields, coverage["source"] == "tsv") | coverage


def _move_staged_files(lake: Lakehouse) -> None:
    if not (lists := lake.home / "staged").exists():
        return
    for path in sorted(lists.glob("wikis/*/*.json")):
        write_audit_publish(partial(_staged_partition, lake, path), lambda _: ())
    for folder in lists.glob("wikis/*"):
        migrate_facts(lake, folder.name)
    storage, root = lake.storage, f"{lake.storage.warehouse}/staged"
    found = {path.removeprefix(f"{root}/").partition("/")[0] for path in storage.files_in(root)}
    # In a shared warehouse, even a listed file may be another lake's too.
    for name in found if has_owner(storage) else ():
        storage.delete_folder(f"{root}/{name}")
    shutil.rmtree(lists, ignore_errors=True)


def _staged_partition(lake: Lakehouse, listing: Path) -> Draft | None:
    if (draft := Draft(lake.open(XML_REVISIONS), (listing.parent.name, listing.stem))).checkpoint:
        return None
    dumps = [_staged_dump(draft, dump) for dump in json.loads(listing.read_text())]
    draft.checkpoint = json.dumps([dump for dump in dumps if dump]) if any(dumps) else None
    return draft


def _staged_dump(draft: Draft, dump: dict[str, Any]) -> dict[str, Any] | None:
    """Its text comes along if it was never merged, or may be needed to repair the content."""
    lake, wiki, prefix = draft.stored.lake, draft.partition[0], uuid4().hex[:16]
    folders = [f"{lake.storage.warehouse}/staged/{file['sha256']}" for file in dump["files"]]
    if not all(lake.storage.size(f"{folder}/done") is not None for folder in folders):
        name = dump["files"][0]["path"]
        notices.warning(f"The staged files of {name} are gone. Load it again to rebuild from it.")
        return None
    paths = [
        p for folder in folders for p in lake.storage.files_in(folder) if p.endswith(".parquet")
    ]
    content = lake.open(CONTENT_HISTORY)
    is_merged = dump["accepted"] in json.loads(content.checkpoint((wiki,)) or "{}").get(
        "considered", ()
    )
    is_scrubbed = any(lake.storage.size(f"{folder}/scrubbed") is not None for folder in folders)
    if holds_text := not is_merged or (bool(content.damaged((wiki,))) and not is_scrubbed):
        for number, path in enumerate(paths):
            lake.storage.copy(path, copy := f"{lake.scratch}/{prefix}-{number:07}.parquet")
            draft.added.append(copy)
    else:
        draft.added += write_without_text(lake, paths, prefix)
    return dump | {"prefix": prefix, "holds_text": holds_text}


def _delete_redacted_downloads(lake: Lakehouse) -> None:
    """They show what has been hidden since. Format 1 marked that in another way."""
    history = lake.open(HISTORY)
    for partition, held in history_checkpoints(lake).items():
        if held.build and any("-blanked-" in path.location for path in history.paths(partition)):
            for path in site_paths(held.files):
                (lake.home / "downloads" / path).unlink(missing_ok=True)


def _packed(lake: Lakehouse, sql: Session, partition: PartitionValues) -> Draft:
    """Only format 1 stored Arrow's schema in its files, which were in no order."""
    draft = Draft(lake.open(CONTENT_HISTORY), partition)
    footers = {path: lake.storage.footer(path) for path in draft.stored.intact_paths(partition)}
    rewrite_files(
        sql, draft, {p for p in footers if b"ARROW:schema" in (footers[p].metadata or {})}
    )
    return draft
