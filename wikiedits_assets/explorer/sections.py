"""The explorer's pages, and what each can show."""

from dataclasses import dataclass

from wikiedits_assets.explorer.menu import MEASURES, WIKISTATS_MEASURES, Measure
from wikiedits_assets.lakehouse.schema import Table
from wikiedits_assets.tables.edit_hourly.table import EDIT_HOURLY
from wikiedits_assets.tables.editor_month.table import EDITOR_MONTH
from wikiedits_assets.tables.wikistats_monthly.table import WIKISTATS_MONTHLY


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    path: str
    title: str
    table: Table
    """Its partitions are the wikis and snapshots on offer."""
    charts: dict[str, str]
    measures: dict[str, Measure]
    subject: str = ""
    """For a profile, the parameter that says which page or editor it is of."""

    @property
    def counts_edits(self) -> bool:
        """Whether it has edit_hourly's dimensions, and live edits. The others are by month."""
        return self.table is EDIT_HOURLY


_OVER_TIME = {"series": "Over time"}
_TOP_PAGES, _TOP_EDITORS = {"pages": "Top pages"}, {"editors": "Top editors"}

EDITS = Section(
    "explore",
    "/explore",
    "Explore edits",
    EDIT_HOURLY,
    _OVER_TIME | {"ranking": "Ranking", "heat": "Hour by weekday"} | _TOP_PAGES | _TOP_EDITORS,
    MEASURES,
)
PAGE = Section(
    "page", "/explore/page", "Page", EDIT_HOURLY, _OVER_TIME | _TOP_EDITORS, MEASURES, "page_id"
)
EDITOR = Section(
    "editor", "/explore/editor", "Editor", EDIT_HOURLY, _OVER_TIME | _TOP_PAGES, MEASURES, "name"
)
EDITORS = Section(
    "editors",
    "/explore/editors",
    "Editors",
    EDITOR_MONTH,
    {"series": "By month", "retention": "Retention", "reverts": "Who reverts whom"},
    {"editors": Measure("editors", "Editors")},
)
WIKISTATS = Section(
    "wikistats",
    "/explore/wikistats",
    "Wikistats",
    WIKISTATS_MONTHLY,
    _OVER_TIME,
    WIKISTATS_MEASURES,
)
SECTIONS = (EDITS, PAGE, EDITOR, EDITORS, WIKISTATS)
