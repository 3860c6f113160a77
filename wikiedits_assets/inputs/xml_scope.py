"""Whether local XML files are a whole wiki, as far as their names and checksum lists show."""

from itertools import pairwise
from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.inputs.checksum_lists import listed_in
from wikiedits_assets.inputs.manifest import Scope
from wikiedits_assets.mediawiki.dump_names import xml_name

_WAY_OUT = "Add it, or pass --partial to load the rest as a part of the wiki."


def scope_of(paths: list[Path], stated: Scope | None) -> Scope | None:
    """For the files of one dump. Refuses a wrong checksum, or a set with a part missing."""
    name = xml_name(paths[0].name)
    if name.kind is None:
        return stated
    is_listed = _verify_against_lists(paths, name.series, may_lack_parts=stated == "partial")
    if stated == "partial" or ("articles" in name.kind and not stated):
        return "partial"
    if is_listed or not name.is_split:
        return "complete"
    ranges = sorted(pages for path in paths if (pages := xml_name(path.name).pages))
    if name.kind != "export":  # An export's names skip the ids of deleted pages.
        for (_, last), (first, _) in pairwise(ranges):
            if first > last + 1:
                raise UserError(
                    f"The part with pages {last + 1} to {first - 1} is missing from the set of "
                    f"{paths[0].name}. {_WAY_OUT}"
                )
    # Names never show whether a last part is missing.
    may_be_whole = bool(ranges) and ranges[0][0] <= 1 and (len(paths) > 1 or name.kind == "export")
    return stated or (None if may_be_whole else "partial")


def _verify_against_lists(paths: list[Path], series: str, may_lack_parts: bool) -> bool:
    listed = {
        file.name: file
        for folder in {path.parent for path in paths}
        for file in listed_in(folder)
        if xml_name(file.name).series == series
    }
    if not may_lack_parts and (missing := sorted(listed.keys() - {path.name for path in paths})):
        raise UserError(f"{missing[0]} is missing from its set, by the checksum list. {_WAY_OUT}")
    for path in paths:
        if path.name in listed:
            listed[path.name].verify(path)
    return bool(listed)
