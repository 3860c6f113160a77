"""Edits by month, as each materialization shows them."""

from typing import Any

from wikiedits_assets.lakehouse.audit import Markdown
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.tables.coverage import Coverage
from wikiedits_assets.times import month_of

_MONTHS_SHOWN = 24
_LONGEST_BAR = 30


def monthly_edits(sql: AnySession, by_hour: Relation) -> dict[str, int]:
    query = "SELECT left(ts, 7), sum(edit_count) FROM $by_hour GROUP BY 1 ORDER BY 1"
    return dict(sql.rows(query, by_hour=by_hour))


def is_finished(month: str, coverage: Coverage) -> bool:
    return month < coverage.first_unfinished_month


def monthly_report(edits: dict[str, int], coverage: Coverage) -> dict[str, Any]:
    """The newest months with plausible dates, as a Markdown table with bars."""
    first, last = coverage.first_edit, coverage.last_edit
    months = [m for m in edits if first and last and month_of(first) <= m <= month_of(last)]
    shown = {month: edits[month] for month in reversed(months[-_MONTHS_SHOWN:])}
    lines = ["| Month | Edits | |", "|:--|--:|:--|"] + [
        f"| {month}{'' if is_finished(month, coverage) else ' (unfinished)'} | {count:,} "
        f"| {'█' * max(1, round(_LONGEST_BAR * count / max(shown.values())))} |"
        for month, count in shown.items()
    ]
    return {"edits": sum(edits.values()), "monthly edits": Markdown("\n".join(lines))}
