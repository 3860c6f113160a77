"""How a table tells the rest of the product about itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from wikiedits_assets.lakehouse.audit import Check, Finding
from wikiedits_assets.lakehouse.draft import Draft
from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.schema import PartitionValues, Table
from wikiedits_assets.lakehouse.session import AnySession, Relation

Part = Literal[
    "text",
    "comment",
    "user",
    "page",
    "action",
    "parent_text",
    "title_then",
    "title_now",
    "subject",
    "first_edit",
]
"""What a wiki can hide, and then what a table empties for it. `page` is a suppressed page's title,
and `action` what a log item is about.
"""

Drafter = Callable[[Lakehouse, AnySession, PartitionValues, bool], Draft | None]
"""Its last argument asks for a deep run, which trusts nothing that is stored."""


PartitionSet = Literal["snapshots", "wikis", "wikis_with_changes", "wikis_with_links"]
"""In the order in which a wiki is built."""


@dataclass(frozen=True)
class View:
    """Rows that users can ask for by name."""

    rows: Callable[[Lakehouse, Session], Relation]
    reads: tuple[str, ...]
    """The assets whose tables it reads."""


@dataclass(frozen=True)
class Redactable:
    """Where a table holds what wikis can hide. Rows are matched by revision_id and page_id."""

    emptied: Mapping[Part, tuple[str, ...]]
    """The columns that become null."""
    flags: Mapping[Part, tuple[str, ...]] = field(default_factory=dict)
    """Those that become false."""
    shown_by: Mapping[Part, str] = field(default_factory=dict)
    """SQL for whether a row still shows the part. By default, whether any column would change."""
    also: tuple[str, ...] = ()
    """SQL for the `_file, _pos, part` of rows that no id matches. It reads $rows, and the ledger's
    $hidden_revisions, $hidden_pages, $hidden_users and $hidden_items.
    """
    amended: str | None = None
    """SQL that adds to $found the rows that change besides, and other columns' new values."""
    time: str | None = None
    """The column with a revision's time, by which a reused id is told from the hidden one."""
    user: str | None = None
    """The column with the editor's id, by which a hidden account's rows are matched."""
    title: str | None = None
    """The column by which a row with no page id is matched, with prefix and underscores."""
    drops_suppressed_pages: bool = False


@dataclass(frozen=True)
class Declaration:
    """Each folder of tables/ has one, as DECLARATION in declaration.py."""

    name: str
    """The folder's name, which is also the asset's key."""
    table: Table
    group: str | None
    """Where Dagster's graph shows it. None for an internal table that has no asset."""
    upstream: tuple[str, ...] = ()
    """Every asset that it or its checks read. Column lineage points at the last."""
    partition_set: PartitionSet | None = None
    """Assets that always have the same partitions share one. None for no partitions."""
    is_staged: bool = False
    """Whether it only holds what comes from outside, so that no step can build it."""
    version: int = 1
    """Raise this when a change in Python alters the rows. One in SQL is noticed without."""
    shared_sql: Callable[[], str] = str
    """The SQL that it takes from outside its folder."""
    checks: tuple[Check, ...] = ()
    audit: Callable[[Lakehouse, AnySession, Draft], Iterable[Finding]] = lambda *_: ()

    made_from: Table | None = None
    """A table with the same partitions, from each of which `draft` makes this one's."""
    draft: Drafter | None = None
    is_wanted: Callable[[Lakehouse, str], bool] = lambda lake, wiki: True
    option: str | None = None
    """The option with which a wiki asks for it, if it must."""
    options_version: Callable[[Lakehouse, str], str] = lambda lake, wiki: ""
    """A digest of those of a wiki's options that `draft` reads."""

    cleared_with: Table | None = None
    """For an internal table, the one of which it keeps the books."""

    redactable: Redactable | None = None
    """A table that is made anew whenever its upstream changes needs none."""
    views: Mapping[str, View] = field(default_factory=dict)
    """By name. One with a parameter, as in `name(moment)`, is a table macro."""
    without_wiki: Callable[[str, str], str] | None = None
    """For a table with one checkpoint for all wikis: that checkpoint, less one wiki."""

    @property
    def is_public(self) -> bool:
        """Whether users see it in `sql`, `status` and the data dictionary."""
        return not self.table.name.startswith("wikiedits.")
