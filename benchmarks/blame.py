"""`blame` on a page with very many revisions, as a sandbox or a noticeboard has."""

import random
from datetime import datetime, timedelta

from benchmarks.measure import WIKIEDITS, command, empty_home, made_once, report
from tests.support.dumps import page, revision, xml


def noticeboard(revisions):
    """Each edit adds a line of made-up words, and the oldest of ten lines goes."""

    def write(path):
        dice, lines = random.Random(1), []
        head, tail = xml(page(1, "\0", title="Noticeboard")).decode().split("\0")
        with path.open("w") as file:
            file.write(head)
            for number in range(1, revisions + 1):
                lines = [*lines[-9:], " ".join(f"w{dice.randrange(10**5)}" for _ in range(12))]
                at = f"{datetime(2010, 1, 1) + timedelta(minutes=number):%FT%TZ}"
                user = dice.randrange(1, 10**5)
                file.write(revision(number, "\n".join(lines), at, number - 1 or None, user))
            file.write(tail)

    return made_once(f"noticeboard-{revisions}/my_wiki-20260101-pages-meta-history.xml", write)


def million_revisions():
    with empty_home() as home:
        command(WIKIEDITS, "load", noticeboard(1_000_000), home=home)
        cost = command(WIKIEDITS, "blame", "my_wiki", "Noticeboard", home=home)
    what = "Peak memory of `blame` on a million revisions of one page, MiB"
    report(what, cost.peak_mib, 2048, detail=f"{cost.seconds:.0f} s")
