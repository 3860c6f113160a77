"""Why the trending lists are not live, or not whole, right now."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from resources.settings import Settings
from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint
from wikiedits_assets.tables.edit_events.following import cause_first, lags, problems
from wikiedits_assets.tables.trending_pages.cache import Faults
from wikiedits_assets.tables.trending_snapshot.coverage import some_of

LIVE_WITHIN = timedelta(seconds=45)
"""A source's time moves on while a quiet wiki has no edits, so this suits a wiki of any pace."""

_SENTENCES = {
    "failing": "No events are coming from {}.",
    "late": "Events from {} are late.",
    "page_api": "Descriptions and Wikidata items are not coming from {}, so a story may be split "
    "by language.",
}


class Trouble(NamedTuple):
    wiki: str
    kind: Literal["failing", "late", "page_api"]
    cause: str


def troubles(settings: Settings, events: EventsCheckpoint, faults: Faults) -> list[Trouble]:
    """Returns those of the followed wikis. Their words stay the same while they last."""
    found, failing = [], problems(settings, events)
    for wiki, lag in lags(settings, events).items():
        if wiki in failing:
            found.append(Trouble(wiki, "failing", failing[wiki]))
        elif lag and lag > LIVE_WITHIN:
            cause = (
                f"They end at {events.wikis[wiki].watermark:%F %T} UTC. "
                "Either wikiedits up is not running, or it is catching up."
            )
            found.append(Trouble(wiki, "late", cause))
        if wiki in faults:
            found.append(Trouble(wiki, "page_api", cause_first(faults[wiki].cause)))
    return found


def in_sentences(found: Sequence[Trouble], label: Callable[[str], str]) -> list[str]:
    """Words each cause once, for all the wikis that share it. A page API's is given for one."""
    alike: dict[tuple[str, str], list[Trouble]] = {}
    for one in found:
        alike.setdefault((one.kind, "" if one.kind == "page_api" else one.cause), []).append(one)
    return [
        f"{_SENTENCES[kind].format(some_of([label(one.wiki) for one in group]))} {group[0].cause}"
        for (kind, _), group in alike.items()
    ]
