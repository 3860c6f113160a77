"""How much a story is trending.

The score is the geometric mean of its surviving edits and their editors, times a factor for:

- reverts: edits ÷ (edits + reverts), squared for up to 6 editors and down to its root for 24;
- anonymous edits: down to 0.7 if all are;
- one editor's dominance: falls from 1 at half of the edits to 0 at all of them;
- age: halves when the mean age of the edits is half of the period asked for;
- views: a tenth more for each tenfold of yesterday's readers.

A fight, or one person's saves, is never listed, whatever its score.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import log10, sqrt

from wikiedits_assets.notices import counted, in_words

EDITORS_WHO_OUTWEIGH_A_FIGHT = 4


@dataclass(frozen=True)
class Activity:
    edits_by_editor: Sequence[int]
    """Those that survive: they are not reverts, and were not reverted."""
    anonymous_edits: int
    reverts: int
    mean_age_hours: float
    views: int | None = None
    reverted_edits: int = 0
    undisputed_editors: int = 0
    """Editors with an edit that survives, and with nothing reverted."""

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
    # Any big story draws vandals, so the more editors it has, the less its reverts say.
    age, weight_of_reverts = activity.mean_age_hours, min(2, max(0.5, 12 / editors))
    factors = {
        counted(reverts, "revert"): (edits / (edits + reverts)) ** weight_of_reverts,
        f"{activity.anonymous_edits} anonymous": 1 - 0.3 * activity.anonymous_edits / edits,
        f"one editor made {activity.dominance:.0%}": min(1, 2 * (1 - activity.dominance)),
        f"edits average {in_words(timedelta(hours=age))} old": 0.25 ** (age / period_hours),
        f"{activity.views or 0:,} views a day": 1 + log10(1 + (activity.views or 0)) / 10,
    }
    value = sqrt(edits * editors)
    raised = [f"{counted(edits, 'edit')} by {counted(editors, 'editor')}"]
    lowered: list[str] = []
    for reason, factor in factors.items():
        value *= factor
        if round(factor, 2) != 1:
            (raised if factor > 1 else lowered).append(f"{reason} (×{factor:.2f})")
    return Score(round(value, 3), raised, lowered)


def objection(activity: Activity, min_edits: int) -> str | None:
    """Why a busy page is not news."""
    attempts, reverts = activity.edits + activity.reverted_edits, activity.reverts
    is_outweighed = (
        activity.edits >= min_edits and activity.undisputed_editors >= EDITORS_WHO_OUTWEIGH_A_FIGHT
    )
    if 2 * reverts >= attempts and not is_outweighed:
        return f"a fight: {reverts} of {attempts + reverts} changes were reverts"
    if activity.edits < min_edits:
        return f"{activity.reverted_edits} of {attempts} edits were reverted"
    if activity.dominance > 0.8:
        return f"one editor made {activity.dominance:.0%} of the edits"
    return None
