"""Which groups a user was in at a time, from the rights log and today's groups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from resources.action_api import ActionApi, Json, api_time
from wikiedits_assets.times import parsed_time


@dataclass(frozen=True)
class _Change:
    time: datetime
    before: list[str]
    expiries: dict[str, datetime]
    """The groups after it."""


class RightsLog:
    def __init__(self, api: ActionApi, since: datetime) -> None:
        self._changes: dict[str, list[_Change]] = defaultdict(list)
        entries = api.listed(
            "logevents", letype="rights", ledir="newer", lestart=api_time(since), lelimit="max"
        )
        is_on = api.offers("logevents", "Live edits get their editors' groups of today.")
        for entry in entries if is_on else ():
            if "title" in entry and "newgroups" in entry.get("params", ()):
                self._changes[entry["title"].partition(":")[2]].append(_change(entry))

    def groups_at(self, user: str, time: datetime, today: Sequence[str]) -> list[str]:
        changes = self._changes.get(user, ())
        if earlier := [change for change in changes if change.time <= time]:
            return sorted(group for group, end in earlier[-1].expiries.items() if end > time)
        return sorted(changes[0].before if changes else today)


def _change(entry: Json) -> _Change:
    details = entry["params"]
    expiries = dict.fromkeys(details["newgroups"], datetime.max) | {
        membership["group"]: parsed_time(membership["expiry"])
        for membership in details.get("newmetadata", ())
        if membership["expiry"][0].isdigit()
    }
    return _Change(parsed_time(entry["timestamp"]), details.get("oldgroups", []), expiries)
