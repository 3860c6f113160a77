"""Redirects that only a page's text shows, as in old exports and dumps written from the API."""

from contextlib import suppress
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from wikiedits_assets.lakehouse.schema import BOOLEAN, STRING
from wikiedits_assets.mediawiki.titles import Titles
from wikiedits_assets.mediawiki.wikitext.redirects import REDIRECT_TEXT


def shown_by_text(
    texts: pa.StringArray, words: frozenset[str], titles: Titles
) -> tuple[pa.BooleanArray, pa.StringArray]:
    """Whether each is a redirect, or null if its word is unknown. And where the link leads."""
    matches = pc.extract_regex(texts, REDIRECT_TEXT)
    has_form = matches.is_valid()
    is_redirect = pc.if_else(texts.is_valid(), False, pa.scalar(None, BOOLEAN))
    found = matches.filter(has_form).to_pylist()
    targets = [titles.linked_by(match["link"]) for match in found]
    answers = [
        bool(target) if match["word"].lower() in words else None
        for match, target in zip(found, targets, strict=True)
    ]
    return (
        pc.replace_with_mask(is_redirect, has_form, pa.array(answers, BOOLEAN)),
        pc.replace_with_mask(pa.nulls(len(texts), STRING), has_form, pa.array(targets, STRING)),
    )


def words_of(redirects: pa.StringArray) -> set[str]:
    """From the texts of pages that are known to be redirects."""
    matches = pc.extract_regex(redirects, REDIRECT_TEXT).drop_null()
    return {word.lower() for word in matches.field("word").to_pylist()}


def words_marked_in(xml: bytes) -> set[str]:
    """From the last text of each page that has a <redirect>."""
    marked = (page for page in xml.split(b"</page>")[:-1] if b"<redirect" in page)
    texts = (page.rpartition(b"<text")[2].partition(b">")[2] for page in marked)
    return words_of(pa.array([text.decode(errors="replace") for text in texts], STRING))


def words_saved_beside(dump: Path) -> set[str]:
    """WikiTeam's tools keep what the wiki says of itself in the dump's folder."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        reply = msgspec.json.decode(dump.with_name("siteinfo.json").read_bytes())
        (word,) = (word for word in reply["query"]["magicwords"] if word["name"] == "redirect")
        return {alias.lower() for alias in word["aliases"]}
    return set()
