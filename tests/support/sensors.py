"""What the daemon does with sensors and schedules, in this process."""

from dataclasses import replace
from types import SimpleNamespace

import dagster as dg

from resources.dump_site import DumpSite
from resources.settings import load_settings
from wikiedits_assets.defs.sensors.stale_partitions import follow_upstream


def _resources(lake):
    house = replace(lake.house, settings=load_settings(lake.home))
    return {"lake": house, "dump_site": DumpSite(house.settings)}


def tick(lake, sensor, cursor=None):
    with dg.build_sensor_context(
        lake.runner.instance, cursor, resources=_resources(lake)
    ) as context:
        return sensor(context)


def scheduled(lake, schedule):
    """Calls its function, as Dagster's own context cannot take an instance that is in memory."""
    context = SimpleNamespace(instance=lake.runner.instance)
    return schedule._execution_fn.decorated_fn(context, _resources(lake)["lake"])


def launch(lake, job, step, **config):
    """As the Launchpad does. Returns the cause of its failure, if any."""
    return run(lake, dg.RunRequest(job_name=job, run_config={"ops": {step: {"config": config}}}))


def run(lake, request):
    """Returns the cause of the run's failure, if any."""
    result = lake.definitions.resolve_job_def(request.job_name).execute_in_process(
        request.run_config,
        lake.runner.instance,
        request.partition_key,
        raise_on_error=False,
        asset_selection=request.asset_selection,
        tags=request.tags,
    )
    failures = [event.step_failure_data for event in result.get_step_failure_events()]
    return failures[0].user_failure_data.description if failures else None


def catch_up(lake):
    """Runs what follow_upstream asks for until it rests. Returns the jobs and its last word."""
    jobs, cursor = [], None
    while (result := tick(lake, follow_upstream, cursor)).run_requests:
        for request in result.run_requests:
            jobs.append(request.job_name + " failed" * bool(run(lake, request)))
        cursor = result.cursor or cursor
        assert len(jobs) < 20
    return jobs, result.skip_reason.skip_message
