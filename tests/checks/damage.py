"""Spoils stored rows, and asks a check what it finds in them."""

from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.tables.discovery import declarations


def draft_of(lake, name):
    """Returns a draft of the table's last partition."""
    stored = lake.house.open(declarations()[name].table)
    return Draft(stored, stored.partitions()[-1])


def rewrite(lake, name, query):
    """Commits what the query makes of the stored $rows in their place."""
    draft, sql = draft_of(lake, name), lake.session
    table = draft.stored.table
    rows = sql.read_parquet(table.schema, draft.paths)
    draft.replace_all(sql.write(table, query, lake.house.scratch, rows=rows))
    draft.commit()


def problem(lake, name, check):
    """Returns what the check finds when it is run alone."""
    findings = lake.pipeline.audit_stored(name, draft_of(lake, name).partition).findings
    (found,) = (finding.problem for finding in findings if finding.check.name == check)
    return found
