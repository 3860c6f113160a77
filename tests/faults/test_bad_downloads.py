"""Downloads that are cut off, damaged or changed midway."""

import random
from contextlib import suppress

from resources.errors import UserError
from tests.faults.conftest import FAULTS
from tests.support.dumps import event, tsv

COUNTS = "SELECT (SELECT count(*) FROM mediawiki_history), sum(edit_count) FROM edit_hourly"


def test_a_build_gives_one_whole_version_of_a_file_or_changes_nothing(site, lake):
    dice, sizes = random.Random(1), []

    def publish():
        sizes.append(50 * (len(sizes) + 1))
        events = (event(n, event_comment=str(dice.random())) for n in range(sizes[-1]))
        return site.add_history("nnwiki", "2026-07", "all-time", tsv(*events))

    def damage():
        site.files[path] = site.files[path][:-100] + dice.randbytes(100)

    path = publish()
    lake.runner.build(["nnwiki"])
    for _ in range(FAULTS):
        before = sizes[-1]
        publish()
        site.faults[path] = ["cut", *dice.choices(["cut", publish, damage], k=dice.randint(1, 3))]
        with suppress(UserError):
            lake.runner.build(["nnwiki"])
        assert lake.rows(COUNTS) in ([(before, before)], [(sizes[-1], sizes[-1])])
        site.faults.clear()
        publish()
        lake.runner.build(["nnwiki"])
        assert lake.rows(COUNTS) == [(sizes[-1], sizes[-1])]
    print(f"Bad downloads: {FAULTS}")
