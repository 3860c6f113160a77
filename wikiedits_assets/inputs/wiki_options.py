"""What the lake remembers of a wiki apart from its tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from wikiedits_assets.lakehouse.lake import Lakehouse
from wikiedits_assets.lakehouse.storage import replace_text
from wikiedits_assets.times import utc_now

ListedEditors = dict[str, Literal["bot", "person"]]
"""What a wiki's operator says that some of its editors are, by their latest names."""


class Refusal(BaseModel):
    """Why a source was taken for another wiki."""

    reason: str
    is_of_build: bool
    """If so the wiki's own address was refused, and its tables no longer keep up."""


class ApiRequest(BaseModel):
    """What `build` wants content_history's step to read from the wiki's API."""

    command: str = ""
    """The command that asks, and that alone may act on it. Empty for the daemon's runs."""
    is_crawl: bool = True
    """If false, only the revisions that the dumps lack."""
    deep: bool = False
    replaces: bool = False
    snapshot: str | None = None
    """An earlier one that is to be built again, with what the crawl has found."""
    made: datetime = Field(default_factory=utc_now)


class WikiOptions(BaseModel):
    offered: list[str] = []
    """The snapshots that the dump site had when it was last asked, so that they can be built."""
    dropped: list[str] = []
    """Snapshots that were dropped, and that nothing but `build` may bring back."""
    changes: bool = False
    """Whether revision_changes is kept for it."""
    links: bool = False
    """Whether link_history is."""
    editors: ListedEditors = {}
    api_request: ApiRequest | None = None
    rebuilds: dict[str, int] = {}
    """By snapshot, how often `build` was asked to make it again."""
    refusal: Refusal | None = None
    """That of the last source, unless one has been taken in since."""


def wiki_options(lake: Lakehouse, wiki: str) -> WikiOptions:
    path = options_path(lake, wiki)
    return WikiOptions.model_validate_json(path.read_bytes()) if path.exists() else WikiOptions()


def api_request(lake: Lakehouse, wiki: str, command: str) -> ApiRequest | None:
    """Returns the command's own request. That of a killed one must not outlive it."""
    request = wiki_options(lake, wiki).api_request
    return request if request and request.command == command else None


def wikis_with_options(lake: Lakehouse) -> list[str]:
    return sorted(path.stem for path in lake.home.glob("wikis/*.json"))


def options_state(lake: Lakehouse) -> int:
    """Returns a number that changes whenever any wiki's options do."""
    folder = lake.home / "wikis"
    return folder.stat().st_mtime_ns if folder.exists() else 0


def refusals(lake: Lakehouse) -> dict[str, Refusal]:
    """Returns the refusal of each wiki whose last source was taken for another wiki."""
    found = {wiki: wiki_options(lake, wiki).refusal for wiki in wikis_with_options(lake)}
    return {wiki: refusal for wiki, refusal in found.items() if refusal}


@contextmanager
def changing_options(lake: Lakehouse, wiki: str) -> Iterator[WikiOptions]:
    with lake.lock("wiki-options"):
        yield (options := wiki_options(lake, wiki))
        if options != wiki_options(lake, wiki):
            replace_text(options_path(lake, wiki), options.model_dump_json(exclude_defaults=True))


def options_path(lake: Lakehouse, wiki: str) -> Path:
    return lake.home / "wikis" / f"{wiki}.json"
