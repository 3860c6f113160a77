"""Checks on a draft, the standard ones among them, and publishing what passes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random

from wikiedits_assets.lakehouse.draft import CommitConflictError, Draft
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.lakehouse.session import AnySession, Relation


class Markdown(str):
    """Text in a draft's report that the UI should render."""


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    blocking: bool
    """Checks on our own arithmetic block. Oddities of the source only warn."""

    def counted(self, faults: int, what: str) -> "Finding":
        return Finding(self, f"{what}: {faults:,}" if faults else None)


@dataclass(frozen=True)
class Finding:
    check: Check
    problem: str | None


@dataclass(frozen=True)
class Outcome:
    draft: Draft
    findings: list[Finding]

    @property
    def blockers(self) -> list[str]:
        return [f.problem for f in self.findings if f.problem and f.check.blocking]


Prepare = Callable[[], Draft | None]
Audit = Callable[[Draft], Iterable[Finding]]

UNIQUE_KEY = Check("unique_key", "No two rows share their key.", blocking=True)
KNOWN_LABELS = Check("known_labels", "Labels are the documented ones.", blocking=True)


@retry(
    retry=retry_if_exception_type(CommitConflictError),
    stop=stop_after_attempt(10),
    wait=wait_random(0, 1),
    reraise=True,
)
def write_audit_publish(prepare: Prepare, audit: Audit) -> Outcome | None:
    """Commits the draft unless a check blocks it. After a conflict it starts over."""
    if (draft := prepare()) is None:
        return None
    outcome = Outcome(draft, list(audit(draft)))
    if outcome.blockers:
        draft.discard()
    else:
        draft.commit()
    return outcome


def repeated_keys(sql: AnySession, table: Table, rows: Relation) -> Finding:
    # Comparing hashes first keeps wide keys out of memory; only rows that collide are compared.
    key = ", ".join(table.key)
    repeated = sql.materialize(
        f"SELECT hash({key}) AS repeated FROM $rows GROUP BY 1 HAVING count(*) > 1", rows=rows
    )
    repeats = 0
    if sql.value("SELECT count(*) FROM $repeated", repeated=repeated):
        repeats = sql.value(
            "SELECT sum(copies - 1) FROM (SELECT count(*) AS copies FROM $rows "
            f"SEMI JOIN $repeated ON hash({key}) = repeated GROUP BY {key})",
            rows=rows,
            repeated=repeated,
        )
    return UNIQUE_KEY.counted(repeats, "Rows that repeat another's key")


def unknown_labels(sql: AnySession, table: Table, rows: Relation) -> Finding:
    columns = [column for column in table.columns if column.labels]
    found = sql.rows(
        f"SELECT DISTINCT {', '.join(column.name for column in columns)} FROM $rows", rows=rows
    )
    strays = {
        f"{column.name} = {label!r}"
        for row in found
        for column, label in zip(columns, row, strict=True)
        if label not in (*column.labels, None)
    }
    problem = f"Undocumented labels: {', '.join(sorted(strays))}"
    return Finding(KNOWN_LABELS, problem if strays else None)
