"""Each user's names, groups and blocks through time, from the log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import pyarrow as pa

from wikiedits_assets.lakehouse.schema import BIGINT, BOOLEAN, STRING, STRINGS, TIMESTAMP
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.tables.history.xml.batches import in_batches, stored

USER_STATES = pa.struct(
    {
        "user_text": STRING,
        "log_id": BIGINT,
        "since": TIMESTAMP,
        "until": TIMESTAMP,
        "name_then": STRING,
        "groups": STRINGS,
        "blocks": STRINGS,
        "groups_now": STRINGS,
        "blocks_now": STRINGS,
        "ends_block": BOOLEAN,
    }
)
"""`log_id` began the state, or else an expiry did. `ends_block` marks a past one of a block.

Groups are null for a user whom the rights log never names.
"""


class _Item(NamedTuple):
    log_id: int
    log_dt: datetime
    log_kind: str
    event_type: str
    name: str
    new_name: str
    groups_before: list[str]
    groups_after: list[str]
    group_expiries: list[datetime] | None
    block_flags: list[str] | None
    block_expiry: datetime
    block_id: int | None


class _Block(NamedTuple):
    flags: list[str]
    end: datetime


class _State(NamedTuple):
    log_id: int | None
    since: datetime
    name: str
    groups: dict[str, datetime] | None
    """The time at which each ends."""
    blocks: dict[int | None, _Block]
    """By id. Logs that give none are of wikis where a user has only one block."""


def user_states(sql: AnySession, log: Relation, now: datetime) -> Relation:
    """Users who only signed up are left out."""
    changes = sql.relation(
        "FROM $log AS log WHERE event_type IN ('rename', 'altergroups', 'alterblocks')", log=log
    )
    columns = ", ".join(_Item._fields)
    items = sql.materialize(
        f"""SELECT {columns} FROM $log AS log
        SEMI JOIN (
            SELECT name FROM $changes AS a UNION SELECT new_name FROM $changes AS b
        ) AS changed USING (name)
        WHERE namespace IS NULL""",
        log=log,
        changes=changes,
    )

    def states_in(batch: Relation) -> Relation:
        query = f"SELECT {columns} FROM $batch AS batch ORDER BY log_dt DESC, log_id DESC"
        by_user = _by_user(map(_Item._make, sql.rows(query, batch=batch)))
        rows = (row for user, own in by_user.items() for row in _rows(user, own[::-1], now))
        return stored(sql, rows, USER_STATES)

    return sql.union(*map(states_in, in_batches(sql, items, "name", "new_name")))


def _by_user(newest_first: Iterable[_Item]) -> dict[str, list[_Item]]:
    """By the name that each user has now."""
    by_user, holders, taken = defaultdict(list), dict[str, str](), set()
    for item in newest_first:
        if item.event_type == "rename":
            user = holders[item.name] = holders.get(item.new_name, item.new_name)
            taken.add(item.new_name)
        else:
            # A rename rewrites its user's older items, so a name that was taken over is the
            # taker's. Old versions left them under the old name.
            user = item.name if item.name in taken else holders.get(item.name, item.name)
        by_user[user].append(item)
    return by_user


def _rows(user: str, items: Sequence[_Item], now: datetime) -> Iterator[tuple[Any, ...]]:
    states = [*_states(user, items)]
    today = _at(states[-1], max(now, states[-1].since))
    for state, end in zip(
        states, [*(state.since for state in states[1:]), datetime.max], strict=True
    ):
        block_ends = {block.end for block in state.blocks.values()}
        expiries = {*(state.groups or {}).values(), *block_ends}
        cuts = [state.since, *sorted(time for time in expiries if state.since < time < end), end]
        for number, (since, until) in enumerate(pairwise(cuts)):
            log_id = None if number else state.log_id
            ends_block = number > 0 and since in block_ends and since <= now
            yield user, log_id, since, until, state.name, *_at(state, since), *today, ends_block


def _states(user: str, items: Sequence[_Item]) -> Iterator[_State]:
    name = next((item.name for item in items if item.event_type == "rename"), user)
    first = next((item for item in items if item.event_type == "altergroups"), None)
    groups = dict.fromkeys(first.groups_before, datetime.max) if first else None
    yield (state := _State(None, datetime.min, name, groups, {}))
    for item in items:
        state = state._replace(log_id=item.log_id, since=item.log_dt)
        if item.event_type == "rename":
            state = state._replace(name=item.new_name)
        elif item.event_type == "altergroups":
            ends = item.group_expiries or repeat(datetime.max)
            state = state._replace(groups=dict(zip(item.groups_after, ends, strict=False)))
        elif item.event_type == "alterblocks":
            state = state._replace(blocks=_blocks_after(item, state.blocks))
        yield state


def _blocks_after(item: _Item, before: dict[int | None, _Block]) -> dict[int | None, _Block]:
    """Returns a user's blocks once the item has added, changed or lifted one."""
    blocks = dict(before) if item.block_id else {}
    if blocks.pop(item.block_id, None) is None and item.log_kind != "block/block":
        blocks.pop(None, None)  # It is about the one from before the log gave ids.
    if item.block_flags is not None:
        blocks[item.block_id] = _Block(item.block_flags, item.block_expiry)
    return blocks


def _at(state: _State, time: datetime) -> tuple[list[str] | None, list[str]]:
    groups = sorted(name for name, end in (state.groups or {}).items() if end > time)
    flags = (flag for block in state.blocks.values() if block.end > time for flag in block.flags)
    return None if state.groups is None else groups, list(dict.fromkeys(flags))
