"""Tells by a file's content, however it is packed, which kind of dump it is."""

from pathlib import Path

from resources.errors import UserError
from wikiedits_assets.mediawiki.packing.archives import NoDumpError
from wikiedits_assets.mediawiki.packing.signatures import Format, format_starting_with
from wikiedits_assets.mediawiki.packing.unpack import text_start


def format_of(path: Path) -> Format | None:
    """None for a file that is no dump. An empty one, or one that won't unpack, is refused."""
    try:
        start = text_start(path)
    except NoDumpError:
        return None
    if not start.strip():
        raise UserError(f"{path} is empty.")
    return format_starting_with(start)
