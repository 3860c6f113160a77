"""The namespaces table."""

from pydantic import BaseModel

from wikiedits_assets.inputs.staged.upserts import WIKI
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import BOOLEAN, INT, STRING, STRINGS, Column, Table
from wikiedits_assets.mediawiki.site import Site

NAMESPACES = Table(
    name="wmf.namespaces",
    description="Each wiki's namespaces, from its API or its XML dumps. Names have spaces.",
    wiki_column=WIKI.name,
    key=("namespace_id",),
    columns=(
        WIKI,
        Column("namespace_id", INT, "The namespace's number."),
        Column("namespace_name", STRING, "Its name on this wiki; empty for articles."),
        Column(
            "namespace_canonical_name",
            STRING,
            "The name that works on every wiki. A dump gives it only for 0 to 15.",
        ),
        Column("namespace_aliases", STRINGS, "Its other names; null from a dump."),
        Column(
            "namespace_is_content",
            BOOLEAN,
            "Whether it holds articles. From a dump, true for 0 and null for the rest.",
        ),
    ),
)


class NamespacesCheckpoint(BaseModel):
    is_from_api: bool = False
    redirect_words: list[str] = []
    """With which a redirect's text begins on this wiki."""
    site: Site = Site()


def redirect_words(lake: Lakehouse, wiki: str) -> frozenset[str]:
    """In lower case. Empty unless the wiki's API has been asked."""
    stored = lake.open(NAMESPACES).checkpoint((wiki,)) or "{}"
    return frozenset(
        map(str.lower, NamespacesCheckpoint.model_validate_json(stored).redirect_words)
    )
