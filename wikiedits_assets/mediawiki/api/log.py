"""Reads a wiki's log and its accounts through the API."""

from collections.abc import Collection, Iterable, Iterator

import pyarrow as pa

from resources.action_api import ActionApi, Json
from wikiedits_assets.lakehouse.schema import BIGINT, STRING, STRINGS, TIMESTAMP, Column
from wikiedits_assets.mediawiki.api.revisions import user_id_of
from wikiedits_assets.mediawiki.logs.items import LogItem
from wikiedits_assets.mediawiki.namespaces import without_prefix
from wikiedits_assets.times import parsed_time

ITEMS_PER_REQUEST = 500
ACCOUNT_COLUMNS = (
    Column("user_id", BIGINT, "The account's id."),
    Column("user_text", STRING, "Its name."),
    Column("registration_dt", TIMESTAMP, "When it was made, if the wiki recorded that."),
    Column("user_groups", STRINGS, "Its groups, less the implicit ones."),
)
ACCOUNT_ROWS = pa.schema({column.name: column.type for column in ACCOUNT_COLUMNS})
_ACCOUNT_PROPERTIES = "groups|implicitgroups|registration"


def newest_log_items(api: ActionApi, **resume: object) -> Iterator[tuple[list[LogItem], Json]]:
    """Newest first: each reply's items, and the `resume` that goes on from there."""
    properties = "ids|title|type|user|userid|timestamp|comment|details"
    for reply in api.query(
        list="logevents", lelimit=ITEMS_PER_REQUEST, leprop=properties, **resume
    ):
        yield [_item(entry) for entry in reply["logevents"]], reply["resume"]


def all_accounts(api: ActionApi) -> Iterator[pa.Table]:
    for reply in api.query(list="allusers", aulimit=ITEMS_PER_REQUEST, auprop=_ACCOUNT_PROPERTIES):
        yield _accounts(reply["allusers"])


def some_accounts(
    api: ActionApi, ids: Collection[int], names: Collection[str]
) -> Iterator[pa.Table]:
    for parameter, wanted in (("ususerids", sorted(ids)), ("ususers", sorted(names))):
        for reply in api.query_each(parameter, wanted, list="users", usprop=_ACCOUNT_PROPERTIES):
            yield _accounts(reply["users"])


def _accounts(users: Iterable[Json]) -> pa.Table:
    rows = [
        {
            "user_id": user["userid"],
            "user_text": user["name"],
            "registration_dt": parsed_time(time) if (time := user.get("registration")) else None,
            "user_groups": sorted({*user["groups"]} - {*user["implicitgroups"]}),
        }
        for user in users
        if "groups" in user and not user.get("hidden")
    ]
    return pa.Table.from_pylist(rows, ACCOUNT_ROWS)


def _item(entry: Json) -> LogItem:
    """A login with more rights is shown what is hidden, so the flags decide."""
    shows_action = "title" in entry and not entry.get("actionhidden")
    shows_user = not entry.get("userhidden")
    parameters = entry.get("params") or {}
    if isinstance(parameters, list):
        parameters = {str(position): value for position, value in enumerate(parameters)}
    if revision_id := entry.get("revid"):
        parameters = parameters | {"associated_rev_id": revision_id}
    item = LogItem(
        id=entry["logid"],
        time=parsed_time(entry["timestamp"]),
        type=entry["type"],
        action=entry["action"],
        actor_id=user_id_of(entry) if shows_user else None,
        actor_text=entry.get("user") if shows_user else None,
        comment=None if entry.get("commenthidden") else entry.get("comment", ""),
        title=(entry["ns"], without_prefix(entry["ns"], entry["title"])) if shows_action else None,
        parameters=parameters,
        page_id=entry.get("logpage") or None,
    )
    for name in ("target", "dest"):
        if title := parameters.get(f"{name}_title"):
            namespace = parameters[f"{name}_ns"]
            item.target = namespace, without_prefix(namespace, title)
    return item
