"""Says which months an overview can be of, and how they are written."""

from dataclasses import replace

from resources.errors import UserError
from wikiedits_assets.explorer.available import Extent
from wikiedits_assets.explorer.results.caveats import is_uncovered, mark
from wikiedits_assets.explorer.views.links import during
from wikiedits_assets.explorer.views.periods import GRAINS, Period
from wikiedits_assets.explorer.views.view import View
from wikiedits_assets.times import checked_month, end_of, start_of


def months_of(extent: Extent) -> dict[str, str]:
    """Maps each month that the history tells of to its mark, which is empty for a whole one."""
    periods = GRAINS["month"].periods(extent.first, extent.last)
    return {p.label: mark(p, View(), [extent]) for p in periods if not is_uncovered(p, extent)}


def checked_choice(month: str, months: dict[str, str], wiki: str) -> str:
    """Returns the month, or refuses one that the history does not tell of."""
    if checked_month(month) in months:
        return month
    first, last = min(months), max(months)
    cause = "It was not loaded" if first < month < last else f"Choose from {first} to {last}"
    raise UserError(f"The lake has no history of {wiki} for {month}. {cause}.")


def earlier(month: str, by: int) -> str:
    """Returns the month `by` months before."""
    year, number = divmod(12 * int(month[:4]) + int(month[5:]) - 1 - by, 12)
    return f"{year}-{number + 1:02}"


def spelt(month: str) -> str:
    """Writes 2010-10 as October 2010."""
    return f"{start_of(month):%B %Y}"


def in_month(view: View, month: str) -> View:
    """Returns the same view of a month, whatever range it had."""
    whole = replace(view, first_day=None, last_day=None)
    return during(whole, Period(month, start_of(month), end_of(month)))
