"""Publishes tables' partitions, and keeps those that follow another up to date."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from resources.errors import UserError
from wikiedits_assets.lakehouse.audit import Finding, Prepare, write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.storage import refuse_damaged
from wikiedits_assets.lakehouse.stored_table import StoredTable, digest
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.declaration import Declaration, Drafter
from wikiedits_assets.tables.discovery import declarations


@dataclass(frozen=True)
class Result:
    """What became of one partition of one asset."""

    asset: str
    partition: PartitionValues
    findings: list[Finding] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)
    is_published: bool = True


@dataclass
class Pipeline:
    lake: Lakehouse
    engine: AnySession
    """Builds the tables that grow with history."""
    duckdb: Session
    on_result: Callable[[Result], None] = lambda result: None

    def publish(self, name: str, prepare: Prepare, sql: AnySession | None = None) -> Draft | None:
        """Writes, audits and commits. A blocking check that fails is an error."""
        declared = declarations()[name]
        outcome = write_audit_publish(
            prepare, lambda draft: declared.audit(self.lake, sql or self.engine, draft)
        )
        if not outcome:
            return None
        draft, blockers = outcome.draft, outcome.blockers
        self.on_result(Result(name, draft.partition, outcome.findings, draft.report, not blockers))
        if blockers:
            raise UserError(f"{declared.table.name} was left as it was. {'. '.join(blockers)}.")
        for problem in filter(None, (finding.problem for finding in outcome.findings)):
            notices.warning(f"{' '.join(draft.partition) or declared.table.name}: {problem}.")
        return draft

    def audit_stored(self, name: str, partition: PartitionValues) -> Result:
        declared = declarations()[name]
        stored = self.lake.open(declared.table)
        refuse_damaged(stored.damaged(partition))
        draft = Draft(stored, partition)
        sql = self.engine if declared.partition_set else self.duckdb
        findings = list(declared.audit(self.lake, sql, draft))
        return Result(name, partition, findings, draft.report)

    def follow_source(
        self, name: str, partition: PartitionValues, deep: bool = False, by: Drafter | None = None
    ) -> None:
        """Makes a partition from the same partition of the table's source, `by` its own draft."""
        declared = declarations()[name]
        upstream, drafter = declared.source, by or declared.draft
        if not (upstream and drafter):
            raise TypeError(f"{name} follows no source.")
        # Spark cannot merge into a table while one of its files is gone.
        is_repair = declared.table.sorted_by and self.lake.open(declared.table).damaged(partition)
        sql = self.duckdb if is_repair else self.engine

        def prepare() -> Draft | None:
            refuse_damaged((source := self.lake.open(upstream)).damaged(partition))
            if draft := drafter(self.lake, sql, partition, deep):
                draft.source_version = _version(declared, source, partition)
            return draft

        self.publish(name, prepare, sql)

    def follow_sources(self, wiki: str, of: Table | None = None, deep: bool = False) -> int:
        """Makes every partition that is missing, outdated or damaged. Returns how many."""
        count = 0
        for declared in declarations().values():
            if of in (None, declared.source):
                for partition in outdated(self.lake, declared, wiki, or_damaged=True):
                    self.follow_source(declared.name, partition, deep)
                    count += 1
        return count


def outdated(
    lake: Lakehouse, declared: Declaration, *wiki: str, or_damaged: bool = False
) -> dict[PartitionValues, str]:
    """The partitions whose source or columns have changed, with the version that each is due."""
    if not declared.source:
        return {}
    source, stored = lake.open(declared.source), lake.open(declared.table)
    due = {
        partition: _version(declared, source, partition)
        for partition in sorted(source.checkpoints(wiki))
        if declared.is_wanted(lake, partition[0])
    }
    return {
        partition: version
        for partition, version in due.items()
        if version != stored.source_version(partition) or (or_damaged and stored.damaged(partition))
    }


def _version(declared: Declaration, source: StoredTable, partition: PartitionValues) -> str:
    return digest(source.version(partition), declared.table.schema.names)
