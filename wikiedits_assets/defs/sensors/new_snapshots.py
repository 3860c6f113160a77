"""The sensor that stages a wiki again when the dump site has a new snapshot of it."""

import random
import time
from dataclasses import replace
from itertools import takewhile

import dagster as dg
from pydantic import TypeAdapter

from resources.errors import UserError
from wikiedits_assets.defs.jobs.staging import WikisToAdd, add_wiki
from wikiedits_assets.defs.resources import Lake, Site
from wikiedits_assets.defs.runs import WIKI_TAG, busy_wikis
from wikiedits_assets.ingest.dumps.build import due_snapshot
from wikiedits_assets.migrations import needs_migration
from wikiedits_assets.notices import counted
from wikiedits_assets.tables.history.checkpoint import history_checkpoints

SECONDS_BETWEEN_LOOKS = 6 * 3600
SECONDS_AFTER_A_FAULT = 300
_SECONDS_PER_TICK = 40  # Dagster cuts a sensor off at 60.
_NEXT_LOOKS = TypeAdapter(dict[str, float])


@dg.sensor(
    job=add_wiki,
    minimum_interval_seconds=SECONDS_AFTER_A_FAULT,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def new_snapshots(
    context: dg.SensorEvaluationContext, lake: Lake, dump_site: Site
) -> dg.SensorResult:
    """Compares the dump site with the lake every 6 hours, so a build that failed is tried again."""
    if needs_migration(lake):
        return dg.SensorResult(skip_reason="The lake is being upgraded.")
    site, deadline = replace(dump_site, patient=False), time.monotonic() + _SECONDS_PER_TICK
    known, now = _NEXT_LOOKS.validate_json(context.cursor or "{}"), time.time()
    wikis = {key.wiki for key, held in history_checkpoints(lake).items() if held.build}
    next_looks = {wiki: known.get(wiki, 0) for wiki in wikis}
    busy = busy_wikis(context.instance, lake.home)
    due = [wiki for wiki in wikis - busy if next_looks[wiki] <= now]
    requests, faults, asked = [], [], 0
    random.shuffle(due)  # So that a wiki whose requests hang starves no other.
    for wiki in takewhile(lambda _: time.monotonic() < deadline, due):
        try:
            if partition := due_snapshot(lake, site, wiki):
                config = WikisToAdd(wikis=[wiki], snapshot=partition.snapshot)
                run_config = dg.RunConfig({"build_wikis": config})
                requests.append(dg.RunRequest(run_config=run_config, tags={WIKI_TAG: wiki}))
            next_looks[wiki], asked = now + SECONDS_BETWEEN_LOOKS, asked + 1
        except UserError as error:
            faults.append(f"{wiki}: {error}")
            context.log.warning(faults[-1])
    # A failed tick starts no runs and saves no cursor. So the other wikis go first, and the
    # next tick, which finds only the faults, fails.
    if faults and not asked:
        raise dg.Failure(" ".join(faults))
    cursor = _NEXT_LOOKS.dump_json(next_looks).decode()
    if requests:
        return dg.SensorResult(requests, cursor=cursor)
    found = (
        f"No new dump of {counted(asked, 'wiki')} was found." if due else "No wiki is due a look."
    )
    return dg.SensorResult(skip_reason=" ".join([found, *faults]), cursor=cursor)
