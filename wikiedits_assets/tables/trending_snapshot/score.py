"""How much a page is trending.

The score is the geometric mean of its edits and its editors, times a factor for each of:

- reverts: the square of the share of changes that were not reverts;
- anonymous edits: down to 0.7 if all are;
- one editor's dominance: falls from 1 at half of the edits to 0 at all of them;
- age: halves when the mean age of the edits is half of the period asked for;
- views: a tenth more for each tenfold of yesterday's readers.

A fight, or one person's saves, is never listed, whatever its score.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log10, sqrt


@dataclass(frozen=True)
class Activity:
    edits_by_editor: Sequence[int]
    anonymous_edits: int
    reverts: int
    mean_age_hours: float
    views: int | None = None

    @property
    def edits(self) -> int:
        return sum(self.edits_by_editor)

    @property
    def dominance(self) -> float:
        return max(self.edits_by_editor) / self.edits


@dataclass(frozen=True)
class Score:
    value: float
    raised_by: list[str]
    lowered_by: list[str]


def score(activity: Activity, period_hours: int) -> Score:
    edits, editors, reverts = activity.edits, len(activity.edits_by_editor), activity.reverts
    factors = {
        f"{reverts} of {edits + reverts} changes were reverts": (edits / (edits + reverts)) ** 2,
        f"{activity.anonymous_edits} anonymous": 1 - 0.3 * activity.anonymous_edits / edits,
        f"one editor made {activity.dominance:.0%}": min(1, 2 * (1 - activity.dominance)),
        f"edits average {60 * activity.mean_age_hours:.0f} minutes old": 0.25
        ** (activity.mean_age_hours / period_hours),
        f"{activity.views or 0:,} views a day": 1 + log10(1 + (activity.views or 0)) / 10,
    }
    value = sqrt(edits * editors)
    raised = [f"{edits} edits by {editors} editor{'s' * (editors > 1)}"]
    lowered: list[str] = []
    for reason, factor in factors.items():
        value *= factor
        if round(factor, 2) != 1:
            (raised if factor > 1 else lowered).append(f"{reason} (×{factor:.2f})")
    return Score(round(value, 3), raised, lowered)


def objection(activity: Activity) -> str | None:
    """Why a busy page is not news."""
    if 2 * activity.reverts >= activity.edits:
        changes = activity.edits + activity.reverts
        return f"a fight: {activity.reverts} of {changes} changes were reverts"
    if activity.dominance > 0.8:
        return f"one editor made {activity.dominance:.0%} of the edits"
    return None
