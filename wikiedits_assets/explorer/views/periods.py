"""The grains of a time series."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple


class Period(NamedTuple):
    label: str
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Grain:
    name: str
    expression: str
    """A period's label, from `ts`. Cutting that text is far faster than parsing it."""
    pattern: str
    longest: timedelta
    wording: str

    def in_words(self, period: Period) -> str:
        return period.start.strftime(self.wording)

    def start_of(self, time: datetime) -> datetime:
        hour = time.replace(minute=0, second=0, microsecond=0)
        day = hour.replace(hour=0)
        match self.name:
            case "hour":
                return hour
            case "day":
                return day
            case "week":
                return day - timedelta(days=day.weekday())
            case "month":
                return day.replace(day=1)
            case _:
                return day.replace(month=1, day=1)

    def periods(self, since: datetime, until: datetime) -> Iterator[Period]:
        """Those that overlap the span, which excludes its end."""
        start = self.start_of(since)
        while start < until:
            end = self.start_of(start + self.longest)
            yield Period(start.strftime(self.pattern), start, end)
            start = end


_MONDAY = "date_trunc('week', left(ts, 10)::DATE)::DATE::VARCHAR"

GRAINS = {
    grain.name: grain
    for grain in (
        Grain("hour", "left(ts, 16)", "%Y-%m-%d %H:00", timedelta(hours=1), "%-d %B %Y, %H:00"),
        Grain("day", "left(ts, 10)", "%Y-%m-%d", timedelta(days=1), "%-d %B %Y"),
        Grain("week", _MONDAY, "%Y-%m-%d", timedelta(days=7), "the week from %-d %B %Y"),
        Grain("month", "left(ts, 7)", "%Y-%m", timedelta(days=31), "%B %Y"),
        Grain("year", "left(ts, 4)", "%Y", timedelta(days=366), "%Y"),
    )
}


def fitting_grain(span: timedelta) -> Grain:
    """The finest that gives a readable number of periods, and none coarser than a month."""
    fine = (GRAINS[name] for name in ("hour", "day", "week"))
    return next((grain for grain in fine if span <= 100 * grain.longest), GRAINS["month"])
