"""kill -9, and two commands at once."""

import random
import time
from collections import Counter

import pytest

from tests.faults.conftest import FAULTS, KILLS
from tests.faults.work import assert_before_or_after, contents, restore, run, save
from tests.support.dumps import write


@pytest.fixture
def begin(processes, tmp_path):
    def begin(work):
        (process := processes.Process(target=run, args=(work, tmp_path))).start()
        return process

    assert ended(begin("prepare")) == 0
    return begin


def ended(process, seconds=240):
    """Its exit code, which is -9 if it had to be killed."""
    process.join(seconds)
    process.kill()
    process.join()
    return process.exitcode


@pytest.mark.parametrize("half", [("load", "merge"), ("stream", "maintain")], ids="-".join)
@pytest.mark.deployment
def test_kill_9_at_random_moments(begin, tmp_path, half):
    for work in half:
        dice, before, kills = random.Random(work), contents(tmp_path), Counter()
        save(tmp_path)
        started = time.monotonic()
        assert ended(begin(work)) == 0
        duration, after = time.monotonic() - started, contents(tmp_path)
        while kills.total() < KILLS // 4:
            restore(tmp_path)
            if ended(begin(work), dice.random() * duration) == -9:
                assert_before_or_after(found := contents(tmp_path), before, after)
                kills["before" if found == before else "after" if found == after else "mixed"] += 1
                assert ended(begin(work)) == 0
            assert contents(tmp_path) == after
        print(f"Kills of {work}, by the state of the tables: {dict(kills)}")
    assert not list(tmp_path.glob("lake/scratch/*"))


@pytest.mark.deployment
def test_a_second_command_at_a_random_moment(begin, tmp_path):
    dice, expected = random.Random(1), {}
    # Otherwise `maintain` rightly expires the old events, and so changes the result.
    write(tmp_path / "lake/wikiedits.toml", "event_retention_days = 36500")
    save(tmp_path)
    for number in range(rounds := max(FAULTS, 2)):  # So that both kinds of rival have a turn.
        work = dice.choice(["load", "merge", "stream"])
        if work not in expected:
            restore(tmp_path)
            assert ended(begin(work)) == 0
            expected[work] = contents(tmp_path)
        restore(tmp_path)
        first = begin(work)
        time.sleep(dice.random())
        second = begin(rival := work if number % 2 else "maintain")
        assert (ended(first), ended(second)) == (0, 0), (work, rival)
        assert contents(tmp_path) == expected[work], (work, rival)
    print(f"Second commands: {rounds}")
