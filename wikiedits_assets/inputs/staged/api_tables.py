"""What only a wiki's API knows, and a later dump must not take away."""

from wikiedits_assets.inputs.staged.upserts import WIKI
from wikiedits_assets.lakehouse.schema import BIGINT, STRINGS, TIMESTAMP, Column, Table
from wikiedits_assets.mediawiki.api.log import ACCOUNT_COLUMNS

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
        Column("revision_dt", TIMESTAMP, "When it was saved."),
    ),
)
