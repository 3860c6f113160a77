"""The lake's own Dagster instance, which commands and the UI share."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path

import dagster as dg
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.storage.event_log.sqlite.sqlite_event_log import (
    INDEX_SHARD_NAME,
    SqliteEventLogStorage,
)
from filelock import FileLock
from sqlalchemy import Connection, Engine, create_engine, event, make_url

from resources.errors import UserError
from wikiedits_assets.lakehouse.scratch import scratch_folder

LOCATION = "wikiedits"
_SETTINGS = Path(__file__).with_name("dagster.yaml")


def dagster_home(home: Path) -> Path:
    """Returns Dagster's folder. A new one is made aside, so that no kill leaves half of it."""
    folder = home / "dagster"
    if make_url(f"sqlite:///{folder}").database != str(folder):  # As Dagster writes it.
        raise UserError(f"Dagster cannot use {home}. Choose a path with no ? or % in it.")
    with FileLock(home / "locks" / "dagster.lock"):
        if not folder.exists():
            with scratch_folder(home) as scratch:
                (unfinished := scratch / "dagster").mkdir()
                shutil.copyfile(_SETTINGS, unfinished / "dagster.yaml")
                with dg.DagsterInstance.from_config(str(unfinished)) as instance:
                    _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
                unfinished.rename(folder)
    return folder


@contextmanager
def open_instance(home: Path) -> Iterator[dg.DagsterInstance]:
    with dg.DagsterInstance.from_config(str(dagster_home(home))) as instance:
        if isinstance(storage := instance.event_log_storage, SqliteEventLogStorage):
            with closing(_OpenConnections(storage)):
                yield instance
        else:
            yield instance


@contextmanager
def with_origin(instance: dg.DagsterInstance, job: str) -> Iterator[None]:
    """Says of the runs made within where `up` has their job, so that the UI can re-execute them."""
    location = RegisteredCodeLocationOrigin(LOCATION)
    origin = RemoteJobOrigin(RemoteRepositoryOrigin(location, "__repository__"), job)
    create = partial(type(instance).create_run_for_job, instance, remote_job_origin=origin)
    instance.create_run_for_job = create  # type: ignore[method-assign]
    try:
        yield
    finally:
        del instance.create_run_for_job


class _OpenConnections:
    """Dagster opens its SQLite files anew for every event, which takes longer than a small wiki."""

    def __init__(self, storage: SqliteEventLogStorage) -> None:
        self._storage, self._first_time = storage, storage._connect
        self._engines: dict[str, Engine] = {}
        storage._connect = self._connect  # type: ignore[method-assign]
        storage.has_table = cache(storage.has_table)  # type: ignore[method-assign]

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        if shard not in self._engines:
            with self._first_time(shard):  # Creates its tables.
                pass
            if shard != INDEX_SHARD_NAME:  # Each run has a file of its own.
                self.close(but=INDEX_SHARD_NAME)
            url = self._storage.conn_string_for_shard(shard)
            self._engines[shard] = engine = create_engine(url, connect_args={"timeout": 60})
            # A power cut can lose the last events, which the lake does not depend on.
            event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous = NORMAL"))
        with self._engines[shard].begin() as connection:
            yield connection

    def close(self, but: str | None = None) -> None:
        for shard in self._engines.keys() - {but}:
            self._engines.pop(shard).dispose()
