"""A bot's status page, whose every revision goes back to one of a few texts."""

import random

from benchmarks.measure import in_empty_lake, made_once, report
from tests.support.dumps import page, revision, xml

REVISIONS, TEXTS = 50_000, 1000


def against_no_repeats():
    choices = random.Random(1)
    repeating = _dump("repeating", lambda number: choices.randrange(TEXTS))
    plain = _dump("plain", lambda number: number)
    costs = [in_empty_lake("load", path) for path in (plain, repeating, repeating, plain)]
    ours, peer = (sum(cost.seconds for cost in pair) / 2 for pair in (costs[1:3], costs[::3]))
    report(
        "50,000 revisions among 1,000 texts, against no repeats",
        ours / peer,
        at_most=1.3,
        detail=f"{ours:.1f} s against {peer:.1f} s, {costs[1].peak_mib:.0f} MiB",
    )


def _dump(name, status):
    def write(path):
        revisions = (
            revision(n, f"Status {status(n):06}. " * 12, at=f"{2010 + n // 5000}-01-01T00:00:00Z")
            for n in range(1, REVISIONS + 1)
        )
        path.write_bytes(xml(page(1, *revisions)))

    return made_once(f"reverts-{name}/my_wiki-20260101-pages-meta-history.xml", write)
