"""What every step of maintenance is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from wikiedits_assets.lakehouse.audit import Prepare, write_audit_publish
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse


@dataclass(frozen=True)
class StepReport:
    what: str
    count: int
    freed_bytes: int = 0


@dataclass(frozen=True)
class MaintenanceContext:
    lake: Lakehouse
    sql: Session
    expiry: datetime
    """What was replaced before this is needed by no one. It precedes every running writer."""
    idle_since: datetime
    """No running writer started before this, so an older file that nothing names is abandoned."""
    is_idle: bool
    """Whether no run is loading or merging. Downloads wait for a day when none is."""
    is_dry_run: bool

    def unless_dry(self, action: Callable[[], object]) -> None:
        if not self.is_dry_run:
            action()

    def publish(self, prepare: Prepare) -> None:
        self.unless_dry(lambda: write_audit_publish(prepare, lambda _: ()))

    def delete(self, what: str, sizes: dict[str, int]) -> StepReport:
        self.unless_dry(lambda: list(map(self.lake.storage.delete, sizes)))
        return StepReport(what, len(sizes), sum(sizes.values()))
