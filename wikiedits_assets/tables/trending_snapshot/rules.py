"""When the tracker lets go of a page, and when a page may be listed."""

from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Self

PRUNE_SECONDS = 20
GRACE_SECONDS = 5 * 60
PURGE_SECONDS = 24 * 3600
REFERENCE_EDITS_PER_MINUTE = 60
"""The pace that the thresholds were set for: about English Wikipedia's, in articles."""


@dataclass(frozen=True)
class Rules:
    min_edits_per_minute: float
    waived_at_edits: int | None = None
    waived_at_editors: int = 3
    min_edits_to_list: int = 6
    scales: bool = True
    ages_out: bool = True
    """Whether a page that has been held for a day loses its old edits, and not all of them."""

    def for_pace(self, edits_per_minute: float) -> Self:
        """A wiki with a hundredth of the edits gets a tenth of the thresholds, within limits."""
        if not self.scales:
            return self
        scale = min(1, max(0.05, sqrt(edits_per_minute / REFERENCE_EDITS_PER_MINUTE)))
        return replace(
            self,
            min_edits_per_minute=self.min_edits_per_minute * scale,
            waived_at_edits=self.waived_at_edits and max(8, ceil(self.waived_at_edits * scale)),
            min_edits_to_list=max(4, ceil(self.min_edits_to_list * scale)),
        )


RULE_SETS = {
    "shipped": Rules(min_edits_per_minute=0.1, waived_at_edits=15),
    "proposal": Rules(min_edits_per_minute=3, scales=False, ages_out=False),
}
