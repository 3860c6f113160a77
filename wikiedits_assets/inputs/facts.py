"""What XML lacks, from a wiki's own API: content namespaces, registrations, groups and tags."""

from collections.abc import Iterator
from uuid import uuid4

import pyarrow as pa

from resources.action_api import ActionApi
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.parquet import write_parquet
from wikiedits_assets.lakehouse.schema import BIGINT, INT, STRINGS, TIMESTAMP
from wikiedits_assets.lakehouse.session import AnySession, Relation
from wikiedits_assets.lakehouse.storage import name_of
from wikiedits_assets.mediawiki.groups import RightsLog
from wikiedits_assets.mediawiki.site_info import site_info
from wikiedits_assets.times import FIRST_WIKI_EDIT, parsed_time

DONE = "done"
_SCHEMAS = {
    "content_namespaces": pa.schema({"namespace_id": INT}),
    "memberships": pa.schema(
        {
            "user_id": BIGINT,
            "registered": TIMESTAMP,
            "since": TIMESTAMP,
            "until": TIMESTAMP,
            "groups": STRINGS,
        }
    ),
    "tagged": pa.schema({"revision_id": BIGINT, "tags": STRINGS}),
}


def fetch_facts(lake: Lakehouse, api: ActionApi, wiki: str) -> None:
    """Replaces the wiki's staged facts, once all of the new ones are there."""
    storage, attempt = lake.storage, uuid4().hex
    with lake.lock(f"facts-{wiki}"):
        outdated = storage.files_in(facts_folder(lake, wiki))
        namespaces = [{"namespace_id": number} for number in site_info(api).content_namespaces]
        sources = {
            "content_namespaces": iter([namespaces]),
            "memberships": _memberships(api),
            "tagged": _tags(api),
        }
        for name, replies in sources.items():
            write_parquet(
                (pa.Table.from_pylist(rows, _SCHEMAS[name]) for rows in replies),
                storage,
                f"{facts_folder(lake, wiki)}/{attempt}/{name}",
                row_group_bytes=2**24,
                row_groups_per_file=64,
                repetitive=(),
                with_bounds=(),
            )
        storage.write_text(f"{facts_folder(lake, wiki)}/{attempt}/{DONE}", "")
        for path in outdated:
            storage.delete(path)


def read_facts(lake: Lakehouse, sql: AnySession, wiki: str) -> dict[str, Relation]:
    """The three relations, which are empty for a wiki whose API was never asked."""
    files = lake.storage.files_in(facts_folder(lake, wiki))
    finished = [path for path in files if name_of(path) == DONE]
    newest = max(finished, key=lambda path: files[path].mtime_ns, default=DONE)
    stem = newest.removesuffix(DONE)
    return {
        name: sql.read_parquet(schema, [path for path in files if path.startswith(stem + name)])
        for name, schema in _SCHEMAS.items()
    }


def facts_folder(lake: Lakehouse, wiki: str) -> str:
    return f"{lake.storage.warehouse}/staged/facts/{wiki}"


def _memberships(api: ActionApi) -> Iterator[list[dict[str, object]]]:
    rights = RightsLog(api, since=FIRST_WIKI_EDIT)
    for reply in api.query(
        list="allusers", aulimit="max", auprop="groups|implicitgroups|registration"
    ):
        yield [
            {
                "user_id": user["userid"],
                "registered": parsed_time(user["registration"])
                if user.get("registration")
                else None,
                **dict(zip(("since", "until", "groups"), span, strict=True)),
            }
            for user in reply["allusers"]
            for span in rights.spans(user["name"], [*{*user["groups"]} - {*user["implicitgroups"]}])
        ]


def _tags(api: ActionApi) -> Iterator[list[dict[str, object]]]:
    for reply in api.query(list="allrevisions", arvlimit="max", arvprop="ids|tags"):
        revisions = (revision for page in reply["allrevisions"] for revision in page["revisions"])
        yield [
            {"revision_id": revision["revid"], "tags": revision["tags"]} for revision in revisions
        ]
