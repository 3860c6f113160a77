"""Which edits the tracker holds at a time: a pure function of the edits until then."""

from collections import deque
from collections.abc import Iterable

from wikiedits_assets.tables.trending_snapshot.reverts import Edit
from wikiedits_assets.tables.trending_snapshot.rules import (
    GRACE_SECONDS,
    PRUNE_SECONDS,
    PURGE_SECONDS,
    Rules,
)


def held_edits(edits: Iterable[Edit], now: float, rules: Rules) -> list[Edit]:
    """`edits` are one story's, oldest first. A pruning follows the edits of its own second."""
    held = _Held(rules)
    for edit in edits:
        held.prune(edit.change.time - 1e-3)
        held.add(edit)
    held.prune(now)
    return list(held.edits)


class _Held:
    def __init__(self, rules: Rules) -> None:
        self.edits: deque[Edit] = deque()
        self._rules, self._since, self._reverts = rules, 0.0, 0

    def add(self, edit: Edit) -> None:
        if not self.edits:
            self._since, self._reverts = edit.change.time, 0
        if self.edits or not edit.change.is_bot:
            self.edits.append(edit)
            self._reverts += edit.is_revert

    def prune(self, until: float) -> None:
        """A page only gets slower between edits, so the last pruning stands for them all."""
        pruning = until - until % PRUNE_SECONDS
        if not self.edits or pruning < self.edits[-1].change.time:
            return
        is_old = pruning - self._since > PURGE_SECONDS
        if is_old and self._rules.ages_out:
            while self.edits and self._is_spent(pruning - self.edits[0].change.time):
                self._reverts -= self.edits.popleft().is_revert
        elif self._is_spent(pruning - self._since):
            self.edits.clear()

    def _is_spent(self, age: float) -> bool:
        """Whether edits that began this long ago are too old or too slow to hold."""
        rules, edits = self._rules, len(self.edits) - self._reverts
        if age > PURGE_SECONDS:
            return True
        if age < GRACE_SECONDS or 60 * edits >= rules.min_edits_per_minute * age:
            return False
        if rules.waived_at_edits is None or edits < rules.waived_at_edits:
            return True
        editors = {edit.change.editor for edit in self.edits if not edit.is_revert}
        return len(editors) < rules.waived_at_editors
