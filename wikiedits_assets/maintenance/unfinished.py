"""Deletes the files that a stopped load has read, once they are old, dropped or show too much."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial

from filelock import Timeout

from wikiedits_assets.inputs.manifest import TsvFile
from wikiedits_assets.inputs.staged.read_files import (
    ReadFiles,
    holding,
    read_files_of,
    unfinished_wikis,
)
from wikiedits_assets.maintenance.context import MaintenanceContext, StepReport
from wikiedits_assets.redaction.ledger import gather_hidden
from wikiedits_assets.redaction.redact import showing_hidden
from wikiedits_assets.tables.discovery import declarations

_WHAT = "files read by a load that did not finish"


def expire_unfinished(context: MaintenanceContext) -> StepReport:
    """A running load's files stay. It redacts them as it commits."""
    reports = []
    for wiki in unfinished_wikis(context.lake):
        with suppress(Timeout):
            reports.append(_delete(context, wiki, partial(_outdated, context), waits=False))
    return StepReport(_WHAT, sum(r.count for r in reports), sum(r.freed_bytes for r in reports))


def drop_unfinished(context: MaintenanceContext, wiki: str, snapshot: str | None) -> StepReport:
    """Deletes all of a wiki's, or those of one snapshot."""

    def chosen(files: ReadFiles) -> set[str]:
        return {key for key, read in files.all().items() if snapshot in (None, read.snapshot)}

    return _delete(context, wiki, chosen, waits=True)


def _delete(
    context: MaintenanceContext, wiki: str, choose: Callable[[ReadFiles], set[str]], waits: bool
) -> StepReport:
    lake = context.lake
    with (
        nullcontext(read_files_of(lake, wiki))
        if context.is_dry_run
        else holding(lake, wiki, waits) as files
    ):
        records, chosen = files.all(), choose(files)
        context.unless_dry(lambda: files.keep_only(records.keys() - chosen))
    sizes = [read.size for key, read in records.items() if key in chosen]
    return StepReport(_WHAT, len(sizes), sum(sizes))


def _outdated(context: MaintenanceContext, files: ReadFiles) -> set[str]:
    """Returns all if the load stopped before the expiry, or else those that show what is hidden.

    Those are read again rather than redacted, as their dump may prove to be newer than the hiding.
    """
    lake, sql, records = context.lake, context.sql, files.all()
    if all(read.finished < context.expiry for read in records.values()):
        return set(records)
    hidden, showing = gather_hidden(lake, sql, files.wiki, saves=False), set()
    for key, read in records.items() if sql.value("SELECT count(*) FROM $r", r=hidden) else ():
        declared = declarations()["history" if isinstance(read.file, TsvFile) else "xml_revisions"]
        assert declared.redactable
        paths = files.paths(key, read)
        found = showing_hidden(sql, declared.table, declared.redactable, files.wiki, paths, hidden)
        if sql.value("SELECT count(*) FROM $found", found=found):
            showing.add(key)
    return showing
