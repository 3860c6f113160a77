"""When a block or a membership ends, from the words in which the log has it."""

import re
from datetime import datetime

from dateutil import parser
from dateutil.relativedelta import relativedelta

from wikiedits_assets.times import in_utc

_LENGTH = re.compile(r"(\d+) *(sec|min|hour|day|week|fortnight|month|year)", re.IGNORECASE)
_UNITS = {
    "sec": relativedelta(seconds=1),
    "min": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}


def expiry_of(words: object, start: datetime) -> datetime:
    """`words` are a length, such as "1 week 3 days", or a date. Any others mean never."""
    try:
        if lengths := _LENGTH.findall(str(words)):
            steps = (_UNITS[unit.lower()] * int(number) for number, unit in lengths)
            return start + sum(steps, relativedelta())
        midnight = start.replace(hour=0, minute=0, second=0)
        return in_utc(
            parser.parse(str(words), default=midnight, tzinfos=lambda _, offset: offset or 0)
        )
    except (ValueError, OverflowError):
        return datetime.max
