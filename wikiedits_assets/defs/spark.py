"""Spark as a Dagster resource."""

import logging
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Self

import dagster as dg
from dagster_pyspark import LazyPySparkResource
from dagster_pyspark.resources import spark_session_from_config
from py4j.protocol import Py4JError
from pyspark.accumulators import AccumulatorTCPServer
from pyspark.errors import PySparkException, PySparkRuntimeError
from pyspark.sql import SparkSession

from resources.errors import UserError
from resources.settings import Settings
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.spark.config import (
    jar_properties,
    launch_properties,
    session_properties,
)
from wikiedits_assets.lakehouse.spark.session import SparkSql

logging.getLogger("SQLQueryContextLogger").disabled = True  # It repeats each error, as JSON.
# These two print a traceback whenever Java goes away, which we put in a sentence.
logging.getLogger().addFilter(lambda record: record.module != "java_gateway")
AccumulatorTCPServer.handle_error = lambda *_: None

_keepers: list[ExitStack] = []


class Spark(LazyPySparkResource):  # type: ignore[misc]
    """Spark, as `spark_config` sets it up. What may be secret is added from the lake's settings."""

    @classmethod
    def configured(cls, settings: Settings) -> Self:
        ours = launch_properties(settings).items()
        return cls(spark_config={k: v for k, v in ours if k not in settings.spark_properties})

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with self.kept_running():
            yield self

    @contextmanager
    def kept_running(self) -> Iterator[None]:
        """Stops Spark when the outermost of these ends: a command, a run or a session."""
        with ExitStack() as stack:
            _keepers.append(stack)
            stack.callback(_keepers.remove, stack)
            yield

    @contextmanager
    def session(self, lake: Lakehouse) -> Iterator[SparkSql]:
        with self.kept_running(), ExitStack() as stack:

            @cache
            def start() -> SparkSession:
                _keepers[0].callback(_stop, spark := self._start(lake.settings))
                return spark

            sql = SparkSql(start, lake.storage)
            stack.callback(lambda: list(map(lake.storage.delete_folder, sql.folders)))
            try:
                yield sql
            except (PySparkException, Py4JError) as error:
                lines = [x for x in str(error).splitlines() if not re.match(r"\s+(at|\.\.\.) ", x)]
                raise UserError(f"Spark failed: {' '.join(lines[:3])[:600]}") from error

    def _start(self, settings: Settings) -> SparkSession:
        # Left unset, executors take any python3, which lacks this package.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        properties = jar_properties(settings) | settings.spark_properties | self.spark_config
        try:
            spark = spark_session_from_config(properties)  # type: ignore[no-untyped-call]
        except PySparkRuntimeError:
            raise UserError(
                "Spark did not start. It needs Java 17 or 21, and its jars from Maven Central "
                "or from a folder that WIKIEDITS_SPARK_JARS names."
            ) from None
        # PySpark's own handler calls Java in the middle of another call, and fails.
        with suppress(ValueError):  # Outside the main thread, it sets none.
            signal.signal(signal.SIGINT, signal.default_int_handler)
        for name, value in session_properties(settings).items():
            spark.conf.set(name, value)
        return spark


def _stop(spark: SparkSession) -> None:
    try:
        spark.stop()
    except (ConnectionError, Py4JError) as error:
        raise UserError(
            "Spark's Java process has died. The machine may have run out of memory."
        ) from error
