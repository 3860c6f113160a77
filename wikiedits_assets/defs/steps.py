"""What every step does: it waits its turn, opens the engines, and fails clearly."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path

import dagster as dg

from resources.errors import UserError, for_the_user, is_interruption
from resources.locks import one_of
from wikiedits_assets.defs.resources import AnyEngine, DuckDB
from wikiedits_assets.defs.runs import COMMAND_TAG, NEXT_JOB_TAG, claim, own_tag
from wikiedits_assets.ingest.pipeline import Pipeline, Result
from wikiedits_assets.ingest.plan import table_of
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.migrations import migrate, needs_migration
from wikiedits_assets.notices import notices
from wikiedits_assets.tables.discovery import declarations

LARGE_RUNS = "heavy"
"""The pool of runs that may each use the whole memory limit. dagster.yaml says how many at once."""

Context = dg.OpExecutionContext | dg.AssetExecutionContext

_LAUNCHPAD_FIELDS = {
    "--complete": "scope: complete",
    "--partial": "scope: partial",
    "--current-only": "content: current",
    "--no-content": "content: none",
    "--content": "content: history",
    "--as-of": "the field as_of",
    "--from": "the field from_month",
    "--snapshot": "the field snapshot",
    "--wiki": "the field wiki",
    "--source": "the field source",
    "--replace": "replace: true",
    "--api": "the field api",
    "--deep": "deep: true",
    "--changes": "changes: true",
    "--links": "links: true",
}


@contextmanager
def explained(context: Context) -> Iterator[None]:
    """Fails the run with the cause alone, for a fault that is not ours. An interrupt cancels it."""
    worded = str if own_tag(context.run, COMMAND_TAG) else _for_the_launchpad

    def reword(record: logging.LogRecord) -> bool:
        record.msg = worded(record.msg)
        return True

    notices.addFilter(reword)
    try:
        yield
    except BaseException as error:
        if is_interruption(error):
            context.instance.report_run_canceling(context.run, "The run was interrupted.")
            raise dg.DagsterExecutionInterruptedError from error
        if (message := for_the_user(error)) is None:
            raise
        failure = dg.Failure(worded(message), allow_retries=False)
    else:
        return
    finally:
        notices.removeFilter(reword)
    context.log.error(failure.description)
    raise failure from None


@contextmanager
def pipeline_for(
    context: Context,
    lake: Lakehouse,
    duckdb: DuckDB,
    engine: AnyEngine | None = None,
    results: list[Result] | None = None,
    is_dry_run: bool = False,
) -> Iterator[Pipeline]:
    """Opens the lake for a step. One that names an engine is large, and waits its turn."""
    with explained(context), ExitStack() as stack:
        if engine:
            stack.enter_context(_turn(context.instance, lake))
        if is_dry_run and needs_migration(lake):
            raise UserError(
                f"The lake has format {lake.format}, and a dry run does not upgrade it. "
                "Run wikiedits maintain first."
            )
        migrate(lake)
        light = stack.enter_context(duckdb.session(lake))
        sql: AnySession = light
        if engine and not isinstance(engine, DuckDB):
            sql = stack.enter_context(engine.session(lake))
        claims = partial(claim, context.instance, context.run, lake.home)
        command = own_tag(context.run, COMMAND_TAG) or ""
        pipeline = Pipeline(lake, sql, light, [] if results is None else results, claims, command)
        yield pipeline
        for asset in sorted({result.asset for result in pipeline.results}):
            if asset in declarations() and declarations()[asset].is_staged:
                observe(context, lake, asset)


def observe(context: Context, lake: Lakehouse, asset: str, **metadata: int) -> None:
    """Shows how many rows a table has that no step has just built."""
    rows = {"dagster/row_count": table_of(lake, asset).row_count()}
    context.log_event(dg.AssetObservation(asset, metadata={**metadata, **rows}))


def ask_for_next_job(context: Context, job: str) -> None:
    """Has the sensor launch a job once nothing is stale. A command runs that job itself."""
    if not own_tag(context.run, COMMAND_TAG):
        context.instance.add_run_tags(context.run.run_id, {NEXT_JOB_TAG: job})


def absolute_paths(field: str, given: list[str]) -> list[Path]:
    if not (paths := [Path(path).expanduser() for path in given]):
        raise UserError(f"The field {field} is empty. Name a file.")
    if relative := [path for path in paths if not path.is_absolute()]:
        raise UserError(f"{relative[0]} in the field {field} is not an absolute path.")
    return paths


def _for_the_launchpad(message: str) -> str:
    """Names fields in place of flags, except in a command that the message spells out."""
    pattern = rf"wikiedits [^.,;]*|{'|'.join(_LAUNCHPAD_FIELDS)}"
    return re.sub(pattern, lambda found: _LAUNCHPAD_FIELDS.get(found[0], found[0]), message)


@contextmanager
def _turn(instance: dg.DagsterInstance, lake: Lakehouse) -> Iterator[None]:
    """Waits for a place among the large runs. Commands skip the queue, so locks hold its limit."""
    limits = {pool.name: pool.limit for pool in instance.event_log_storage.get_pool_limits()}
    default = instance.get_concurrency_config().pool_config.default_pool_limit
    limit = limits.get(LARGE_RUNS) or default or 2
    say_once = cache(lambda: notices.info(f"Waiting for one of {limit} large runs to end."))
    with one_of(limit, lake.home / "locks" / "large-run", lambda seconds: say_once()):
        yield
