"""Spark as a Dagster resource."""

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_pyspark import LazyPySparkResource
from py4j.protocol import Py4JError
from pydantic import Field, PrivateAttr
from pyspark.errors import PySparkException, PySparkRuntimeError
from pyspark.sql import SparkSession

from resources.errors import UserError
from resources.settings import load_settings
from wikiedits_assets.lakehouse.spark.config import launch_properties, session_properties
from wikiedits_assets.lakehouse.spark.session import SparkSql
from wikiedits_assets.lakehouse.storage import Storage

logging.getLogger("SQLQueryContextLogger").disabled = True  # It repeats each error, as JSON.


class SparkEngine(LazyPySparkResource):  # type: ignore[misc]
    """Configured from the lake's settings as it starts, so that no secret is in a run's config."""

    home: str
    spark_config: dict[str, Any] = Field(default={})
    _spark_session: Any = PrivateAttr(default=None)

    def _init_session(self) -> None:
        if self._spark_session is None:
            settings = load_settings(Path(self.home))
            builder = SparkSession.builder.config(
                map=launch_properties(settings) | self.spark_config
            )
            # Left unset, executors take any python3, which lacks this package.
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            try:
                self._spark_session = builder.getOrCreate()
            except PySparkRuntimeError:
                raise UserError(
                    "Spark did not start. It needs Java 17 or 21, and its jars from Maven Central "
                    "or from a folder that SPARK_JARS names."
                ) from None
            for name, value in session_properties(settings).items():
                self._spark_session.conf.set(name, value)

    @contextmanager
    def session(self) -> Iterator[SparkSql]:
        sql = SparkSql(lambda: self.spark_session, Storage(load_settings(Path(self.home))))
        try:
            yield sql
        except (PySparkException, Py4JError) as error:
            lines = [
                line for line in str(error).splitlines() if not re.match(r"\s+(at|\.\.\.) ", line)
            ]
            raise UserError(f"Spark failed: {' '.join(lines[:3])[:600]}") from error
        finally:
            for folder in sql.folders:
                sql.storage.delete_folder(folder)

    def stop(self) -> None:
        if self._spark_session is not None:
            self._spark_session.stop()
            self._spark_session = None

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        self.stop()
