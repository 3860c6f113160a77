"""The explorer's pages, and what each can show."""

from dataclasses import dataclass

from wikiedits_assets.explorer.views.menu import MEASURES, WIKISTATS_MEASURES, Measure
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
_EVERY_EDIT = {"edits": "Every edit"}

EDITS = Section(
    "explore",
    "/explore",
    "Explore edits",
    EDIT_HOURLY,
    _OVER_TIME | {"ranking": "Ranking", "heat": "Hour by weekday"} | _TOP_PAGES | _TOP_EDITORS,
    MEASURES,
)
EDIT_LIST = Section("edits", "/explore/edits", "Edits", EDIT_HOURLY, _EVERY_EDIT, MEASURES)
_OF_PAGE, _OF_EDITOR = (_OVER_TIME | top | _EVERY_EDIT for top in (_TOP_EDITORS, _TOP_PAGES))
PAGE = Section("page", "/explore/page", "Page", EDIT_HOURLY, _OF_PAGE, MEASURES, "page_id")
EDITOR = Section("editor", "/explore/editor", "Editor", EDIT_HOURLY, _OF_EDITOR, MEASURES, "name")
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
SECTIONS = (EDITS, EDIT_LIST, PAGE, EDITOR, EDITORS, WIKISTATS)
