"""Publishes tables' partitions, and keeps what became of each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from resources.errors import UserError
from wikiedits_assets.lakehouse.audit import Finding, Prepare, write_audit_publish
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.lakehouse.storage import refuse_damaged
from wikiedits_assets.notices import notices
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
    results: list[Result] = field(default_factory=list)
    claim: Callable[[str], None] = lambda wiki: None
    """Hears of each wiki whose sources are about to change, so that nothing builds it meanwhile."""
    command: str = ""
    """Names the command that this is part of, if any."""

    def publish(self, name: str, prepare: Prepare, sql: AnySession | None = None) -> Draft | None:
        """Writes, audits and commits. A blocking check that fails is an error."""
        declared = declarations()[name]
        outcome = write_audit_publish(
            prepare, lambda draft: declared.audit(self.lake, sql or self.engine, draft)
        )
        if not outcome:
            return None
        draft, blockers = outcome.draft, outcome.blockers
        self.results.append(
            Result(name, draft.partition, outcome.findings, draft.report, not blockers)
        )
        if blockers:
            raise UserError(f"{declared.table.name} was left as it was. {'. '.join(blockers)}.")
        for problem in filter(None, (finding.problem for finding in outcome.findings)):
            notices.warning(f"{' '.join(draft.partition) or declared.table.name}: {problem}.")
        return draft

    def audit_stored(self, name: str, partition: PartitionValues) -> Result:
        """Runs a table's checks on what is published."""
        declared = declarations()[name]
        stored = self.lake.open(declared.table)
        refuse_damaged(stored.damaged(partition))
        draft = Draft(stored, partition)
        sql = self.engine if declared.partition_set else self.duckdb
        findings = list(declared.audit(self.lake, sql, draft))
        return Result(name, partition, findings, draft.report)
