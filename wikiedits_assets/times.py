"""Months, written as YYYY-MM, and the times that a wiki can plausibly hold."""

import re
from datetime import UTC, date, datetime, timedelta

from resources.errors import UserError

FIRST_WIKI_EDIT = datetime(2001, 1, 1)


def checked_month(text: str) -> str:
    if not re.fullmatch(r"[12][0-9]{3}-(0[1-9]|1[0-2])", text):
        raise UserError(f"{text!r} is not a month. Write it as YYYY-MM, such as 2026-07.")
    return text


def month_of(time: date) -> str:
    return f"{time:%Y-%m}"


def start_of(month: str) -> datetime:
    return datetime.strptime(month, "%Y-%m")


def month_after(month: str) -> str:
    return month_of(start_of(month) + timedelta(days=31))


def end_of(month: str) -> datetime:
    """The first instant that is no longer in the month."""
    return start_of(month_after(month))


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def in_utc(time: datetime) -> datetime:
    """Times here are UTC with no zone attached. One that names no zone is taken to be so."""
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def in_epoch(time: datetime) -> float:
    """As seconds since 1970."""
    return time.replace(tzinfo=UTC).timestamp()


def from_epoch(seconds: float) -> datetime:
    return in_utc(datetime.fromtimestamp(seconds, UTC))


def parsed_time(text: str) -> datetime:
    try:
        return in_utc(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        raise UserError(f"{text!r} is not a time. Write it as 2026-07-31T12:00:00Z.") from None


def parsed_end(text: str) -> datetime:
    """Reads a time, or else a year, a month or a day as its last second."""
    if not (match := re.fullmatch(r"([0-9]{4})(-[0-9]{2})?(-[0-9]{2})?", text := text.strip())):
        return parsed_time(text)
    year, month, day = match.groups()
    try:
        start = datetime.fromisoformat(f"{year}{month or '-12'}{day or '-01'}")
        end = start + timedelta(days=1) if day else end_of(month_of(start))
    except (ValueError, OverflowError):
        raise UserError(
            f"{text!r} is not a date. Write it as 2026, 2026-07 or 2026-07-31."
        ) from None
    return end - timedelta(seconds=1)


def tomorrow() -> datetime:
    """A time that no real edit has reached, however its server's clock is set."""
    return utc_now() + timedelta(days=1)


def plausible_until(snapshot: str) -> datetime:
    """A dump takes days to make, so it may hold edits from the month after its own."""
    return end_of(month_after(snapshot))
