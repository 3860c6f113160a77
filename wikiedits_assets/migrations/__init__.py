"""Everything that knows an older format of the lake, in a module for each step to the next.

No other package may. Each module has `read_checkpoint`, which gives an older checkpoint in its
own format's shape, and `migrate`. Both can be repeated.
"""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.lake_folder import FORMAT_VERSION, record_folder, stored_format
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.stored_table import CHECKPOINT, StoredTable, property_name
from wikiedits_assets.notices import notices


class AnyFormatLake(Lakehouse):
    """A lake that can be read before it is migrated, and so also where it cannot be written."""

    def open(self, table: Table) -> StoredTable:
        stored = super().open(table)
        for step in _steps_due(self):
            for partition, text in stored.checkpoints().items():
                name = property_name(CHECKPOINT, partition)
                stored.iceberg.properties[name] = step.read_checkpoint(self, table, partition, text)
        return stored


def needs_migration(lake: Lakehouse) -> bool:
    return lake.format < FORMAT_VERSION


def migrate(lake: Lakehouse) -> None:
    """Brings the lake to today's format. A run that is cut short is finished by the next."""
    if not needs_migration(lake):
        return
    with lake.lock("upgrade"):
        if stored_format(lake.settings) != FORMAT_VERSION:  # Or another run was first.
            notices.info(f"Upgrading the lake from format {lake.format} to {FORMAT_VERSION}.")
            for step in _steps_due(lake):
                step.migrate(Lakehouse(lake.settings, lake.scratch))
            record_folder(lake.settings, FORMAT_VERSION)
    lake.format = FORMAT_VERSION


def _steps_due(lake: Lakehouse) -> Iterator[ModuleType]:
    if needs_migration(lake):
        # Format 2 was recorded as soon as a lake was opened, so its step may still be due.
        done = 1 if lake.format == 2 else lake.format
        names = {
            int(m.name.split("_")[0][1:]): m.name
            for m in iter_modules(__path__)
            if m.name[0] == "v"
        }
        yield from (import_module(f"{__name__}.{names[n]}") for n in sorted(names) if n > done)
