"""The lake's own Dagster instance, which commands and the UI share."""

import shutil
from pathlib import Path

import dagster as dg
from filelock import FileLock

from wikiedits_assets.lakehouse.scratch import scratch_folder

_SETTINGS = Path(__file__).with_name("dagster.yaml")


def dagster_home(home: Path) -> Path:
    """Made aside and moved into place, so that neither a kill nor a race leaves half of one."""
    folder = home / "dagster"
    with FileLock(home / "locks" / "dagster.lock"):
        if not folder.exists():
            with scratch_folder(home) as scratch:
                (unfinished := scratch / "dagster").mkdir()
                shutil.copyfile(_SETTINGS, unfinished / "dagster.yaml")
                with dg.DagsterInstance.from_config(str(unfinished)) as instance:
                    _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
                unfinished.rename(folder)
    return folder


def open_instance(home: Path) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(home)))
