"""What every step does: it waits its turn, opens the engines, and fails clearly."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial

import dagster as dg

from resources.errors import UserError, for_the_user, is_interruption
from resources.locks import one_of
from wikiedits_assets.defs.reporting import Context, log_result
from wikiedits_assets.defs.resources import AnyEngine, DuckDB
from wikiedits_assets.ingest.pipeline import Pipeline, Result
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.session import AnySession
from wikiedits_assets.migrations import migrate, needs_migration
from wikiedits_assets.notices import notices

LARGE_RUNS = "heavy"
"""The pool of runs that may each use the whole memory limit. dagster.yaml says how many at once."""

COMMAND_TAG = "wikiedits/command"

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
}


@contextmanager
def explained(context: Context) -> Iterator[None]:
    """A fault that is not ours fails the run with its cause alone. An interrupt cancels it."""
    try:
        yield
    except BaseException as error:
        if is_interruption(error):
            context.instance.report_run_canceling(context.run, "The run was interrupted.")
            raise dg.DagsterExecutionInterruptedError from error
        if (message := for_the_user(error)) is None:
            raise
        if COMMAND_TAG not in context.run.tags:
            message = re.sub(
                "|".join(_LAUNCHPAD_FIELDS), lambda m: _LAUNCHPAD_FIELDS[m[0]], message
            )
        failure = dg.Failure(message, allow_retries=False)
    else:
        return
    context.log.error(failure.description)
    raise failure from None


@contextmanager
def pipeline_for(
    context: Context,
    lake: Lakehouse,
    duckdb: DuckDB,
    engine: AnyEngine | None = None,
    on_result: Callable[[Result], None] | None = None,
    is_dry_run: bool = False,
) -> Iterator[Pipeline]:
    """A step that names an engine is a large one."""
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
        yield Pipeline(lake, sql, light, on_result or partial(log_result, context, lake))


@contextmanager
def _turn(instance: dg.DagsterInstance, lake: Lakehouse) -> Iterator[None]:
    """Commands start without the queue, so its limit is held by locks as well."""
    limits = {pool.name: pool.limit for pool in instance.event_log_storage.get_pool_limits()}
    default = instance.get_concurrency_config().pool_config.default_pool_limit
    limit = limits.get(LARGE_RUNS) or default or 2
    say_once = cache(lambda: notices.info(f"Waiting for one of {limit} large runs to end."))
    with one_of(limit, lake.home / "locks" / "large-run", lambda seconds: say_once()):
        yield
