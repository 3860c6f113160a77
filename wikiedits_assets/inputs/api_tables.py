"""What only a wiki's API knows, and a later dump must not take away."""

import pyarrow as pa

from wikiedits_assets.inputs.upserts import WIKI
from wikiedits_assets.lakehouse.schema import BIGINT, STRINGS, Column, Table
from wikiedits_assets.mediawiki.api_log import ACCOUNT_COLUMNS

ACCOUNTS = Table(
    name="wikiedits.accounts",
    description="A wiki's accounts, as its API last gave them.",
    wiki_column=WIKI.name,
    key=("user_id",),
    columns=(WIKI, *ACCOUNT_COLUMNS),
)
REVISION_TAGS = Table(
    name="wikiedits.revision_tags",
    description="The tags of each revision that a wiki's API has given, with or without any.",
    wiki_column=WIKI.name,
    key=("revision_id",),
    columns=(
        WIKI,
        Column("revision_id", BIGINT, "The revision's id."),
        Column("revision_tags", STRINGS, "Its change tags, in order."),
    ),
)


def tag_rows(tags: dict[int, list[str]]) -> pa.Table:
    lists = pa.array(map(sorted, tags.values()), STRINGS)
    return pa.table({"revision_id": pa.array(tags, BIGINT), "revision_tags": lists})
