from datetime import datetime, timedelta

import pytest

from wikiedits_assets.tables.edit_events.checkpoint import EventsCheckpoint, Gap, WikiProgress
from wikiedits_assets.tables.trending_snapshot.coverage import list_coverage

NOON = datetime(2026, 8, 1, 12)


def events(since, until=0, gaps=()):
    """All in minutes before noon."""

    def at(minutes):
        return NOON - timedelta(minutes=minutes)

    spans = [Gap(since=at(start), until=at(end)) for start, end in gaps]
    return WikiProgress(since=at(since), watermark=at(until), gaps=spans)


@pytest.mark.parametrize(
    ("wikis", "caveat"),
    [
        ({"a": events(500, gaps=[(200, 100)]), "b": events(59.5, 0.5)}, None),
        ({"a": events(0.5)}, "The events cover only 30 seconds of this period. There are none"),
        (
            {"a": events(500, gaps=[(70, 50), (55, 40)])},
            "only 40 minutes of this period. There are none from 2026-08-01 11:00 to",
        ),
        ({"a": events(500), "b": events(500, 30)}, "11:30 to 2026-08-01 12:00 UTC on b."),
        ({"a": events(500, 100)}, "The lake has no events of this period."),
    ],
)
def test_a_list_says_what_its_events_lack(wikis, caveat):
    coverage = list_coverage(EventsCheckpoint(wikis=wikis), list(wikis), NOON, 1, retention_days=70)
    assert coverage.is_complete == (caveat is None)
    assert caveat in coverage.caveat() if caveat else not coverage.caveat()
