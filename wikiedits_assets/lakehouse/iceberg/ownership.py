"""Which catalog owns a warehouse. With any other, every file in it would look abandoned."""

import json
from collections.abc import Iterable
from contextlib import suppress

from pydantic import BaseModel, ValidationError
from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
from pyiceberg.table import Table

from resources.errors import UserError
from wikiedits_assets.lakehouse.iceberg.catalogs import catalog_address
from wikiedits_assets.lakehouse.scratch import is_read_only
from wikiedits_assets.lakehouse.storage import Storage

_OURS = ("wmf", "wiki", "my")
"""How the names of our namespaces start."""


class Owner(BaseModel):
    catalog: str
    """Only for messages: a catalog keeps its warehouse when its address changes."""
    tables: dict[str, str]
    """Iceberg's UUID of each table. The owner is the catalog that has them."""


def check_owner(catalog: Catalog, storage: Storage) -> None:
    """Refuses any catalog but the owner. A warehouse that names none yet goes by its tables."""
    address = catalog_address(storage.settings)
    if owner := _stored_owner(storage):
        if not any(_uuid_in(catalog, name) == uuid for name, uuid in owner.tables.items()):
            raise _refusal(storage, owner.catalog)
        if owner.catalog != address:
            _save(storage, Owner(catalog=address, tables=owner.tables))
        return
    ours = _tables_of(catalog)
    found = tables_with_rows(storage, storage.files_in(storage.warehouse))
    if found and not found & set(ours.values()):
        raise _refusal(storage, None)
    # Two catalogs could once share a warehouse. Both keep working, and neither owns it.
    if ours and found <= set(ours.values()):
        _save(storage, Owner(catalog=address, tables=ours))


def has_owner(storage: Storage) -> bool:
    """Whether files outside any table's folder can only be this lake's."""
    return _stored_owner(storage) is not None


def claim(catalog: Catalog, storage: Storage, table: Table) -> None:
    """Adds a new table to those by which the warehouse knows its catalog."""
    if owner := _stored_owner(storage):
        owner.tables[".".join(table.name())] = str(table.metadata.table_uuid)
        _save(storage, owner)
    else:
        check_owner(catalog, storage)


def release(storage: Storage, table: Table) -> None:
    """Takes a table that is about to be dropped off the owner's list."""
    storage.delete(_last_commit_path(storage, table))
    if owner := _stored_owner(storage):
        owner.tables.pop(".".join(table.name()), None)
        if owner.tables:
            _save(storage, owner)
        else:
            storage.delete(_owner_path(storage))


def tables_with_rows(storage: Storage, paths: Iterable[str]) -> set[str]:
    """The UUIDs in those of the files that are a written table's metadata, where it was written."""
    uuids = set()
    for path in paths:
        if path.endswith(".metadata.json"):
            with suppress(ValueError):  # A killed commit can leave half a file.
                metadata = json.loads(storage.read_text(path) or "")
                folder = metadata["location"].removeprefix("file:").rstrip("/")
                if metadata.get("snapshots") and f"{folder}/metadata/" in path:
                    uuids.add(metadata["table-uuid"])
    return uuids


def note_commit(storage: Storage, table: Table) -> None:
    """So that a catalog that was restored from an older backup can be told."""
    with storage.create(_last_commit_path(storage, table)) as file:
        file.write(str(_commits(table)).encode())


def refuse_outdated_catalog(storage: Storage, table: Table) -> None:
    if not (number := storage.read_text(_last_commit_path(storage, table)) or "").isdecimal():
        return
    # The commit may have landed just after the table was read.
    if _commits(table) < int(number) > _commits(table.refresh()):
        raise UserError(
            f"The catalog {catalog_address(storage.settings)} is older than its warehouse: it "
            f"lacks the last commit to {'.'.join(table.name())}. Restore the newer catalog. Or, to "
            f"give up what was written since, delete {_last_commit_path(storage, table)}."
        )


def _commits(table: Table) -> int:
    return table.metadata.next_sequence_number() - 1


def _last_commit_path(storage: Storage, table: Table) -> str:
    """Outside the table's folder, where a REST catalog may allow only Iceberg's own files."""
    return f"{storage.warehouse}/last-commit/{table.metadata.table_uuid}"


def _owner_path(storage: Storage) -> str:
    return f"{storage.warehouse}/owner.json"


def _stored_owner(storage: Storage) -> Owner | None:
    if (text := storage.read_text(_owner_path(storage))) is None:
        return None
    try:
        return Owner.model_validate_json(text)
    except ValidationError:
        raise UserError(f"{_owner_path(storage)} is damaged. Delete it, and try again.") from None


def _save(storage: Storage, owner: Owner) -> None:
    if not is_read_only(storage.settings.home):
        storage.write_text(_owner_path(storage), owner.model_dump_json())


def _uuid_in(catalog: Catalog, name: str) -> str | None:
    with suppress(NoSuchTableError, NoSuchNamespaceError):
        return str(catalog.load_table(name).metadata.table_uuid)
    return None


def _tables_of(catalog: Catalog) -> dict[str, str]:
    """A shared catalog has others' tables too, and those are none of our business."""
    spaces = [space for space in catalog.list_namespaces() if space[0].startswith(_OURS)]
    names = [".".join(name) for space in spaces for name in catalog.list_tables(space)]
    return {name: uuid for name in names if (uuid := _uuid_in(catalog, name))}


def _refusal(storage: Storage, owner: str | None) -> UserError:
    address = catalog_address(storage.settings)
    if owner == address:
        problem = f"the catalog {address}, which no longer lists its tables"
        remedy = "Restore the catalog from a backup"
    else:
        problem = f"{f'the catalog {owner}' if owner else 'another catalog'}, not to {address}"
        remedy = "Set WIKIEDITS_CATALOG_URI or WIKIEDITS_HOME to reach that catalog"
    return UserError(
        f"The warehouse {storage.warehouse} belongs to {problem}. Nothing was changed. {remedy} "
        "or, to start with no tables, set WIKIEDITS_WAREHOUSE to an empty folder."
    )
