"""Loading a large log beside its wiki's pages."""

import random
from datetime import datetime, timedelta

from benchmarks.measure import WIKIEDITS, command, empty_home, made_once, report
from tests.support.dumps import page, revision, xml
from tests.support.logs import item, move

_START, _END = datetime(2010, 1, 1), datetime(2025, 12, 31)
_OPENING, _CLOSING = xml(database="benchwiki").decode().split("</mediawiki>")[0], "</mediawiki>\n"


def _dump(name, elements):
    def write(path):
        with path.open("w") as file:
            file.writelines([_OPENING])
            file.writelines(elements)
            file.writelines([_CLOSING])

    return made_once(name, write)


def _items(count, pages):
    """A third each of sign-ups and deletions, and the rest moves, blocks, rights and patrols."""
    dice = random.Random(1)
    for number in range(1, count + 1):
        when = {"at": f"{_START + (_END - _START) * (number / count):%FT%TZ}"}
        when |= {"user": dice.randrange(1, 5000), "comment": f"Made reason {dice.getrandbits(40)}"}
        title, user = (f"{kind} {dice.randrange(count)}" for kind in ("Page", "User:Member"))
        share = dice.random()
        if share < 1 / 3:
            yield item(
                number,
                "newusers/create",
                f"User:Member {number}",
                {"4::userid": 10**4 + number},
                **when,
            )
        elif share < 2 / 3:
            yield item(number, "delete", title, **when)
        elif share < 0.8:
            yield move(number, title, f"Page {dice.randrange(count + pages)}", **when)
        elif share < 0.9:
            yield item(
                number, "block", user, {"5::duration": "1 week", "6::flags": "nocreate"}, **when
            )
        elif share < 0.91:
            yield item(
                number, "rights", user, {"4::oldgroups": [], "5::newgroups": ["bot"]}, **when
            )
        else:
            yield item(number, "patrol", title, **when)


def tenfold(pages=100_000):
    def one_page(number):
        saved = _START + timedelta(hours=number)
        return page(
            number, revision(number, f"text {number}", f"{saved:%FT%TZ}", user=number % 4999 + 1)
        )

    dump = _dump(
        "logs/benchwiki-20260101-pages-meta-history.xml", map(one_page, range(1, pages + 1))
    )
    costs = {}
    for count in (500_000, 5_000_000):
        log = _dump(f"logs/{count}/benchwiki-20260101-pages-logging.xml", _items(count, pages))
        with empty_home() as home:
            costs[count] = command(WIKIEDITS, "load", dump, log, home=home)
            maintained = command(WIKIEDITS, "maintain", home=home)
    small, large = costs.values()
    detail = f"{large.seconds:.0f} s against {small.seconds:.0f} s"
    report(
        "`load` of 5 million log items ÷ 500,000", large.seconds / small.seconds, 12, detail=detail
    )
    report("Peak memory of that `load`, MiB", large.peak_mib, 2048)
    report("Peak memory of the next `maintain`, MiB", maintained.peak_mib, 2048)
