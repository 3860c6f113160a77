"""The languages of Wikimedia's wikis, and the wikis' names in English."""

from babel import Locale

from wikiedits_assets.mediawiki.wikis import wikimedia_domain

_TAGS = {
    "als": "gsw",
    "bat-smg": "sgs",
    "bh": "bho",
    "fiu-vro": "vro",
    "roa-rup": "rup",
    "simple": "en-simple",
    "zh-classical": "lzh",
    "zh-min-nan": "nan",
    "zh-yue": "yue",
}
"""The subdomains that are not their language's BCP 47 tag."""
_NOT_IN_CLDR = {
    "azb": "South Azerbaijani",
    "be-tarask": "Belarusian (Taraškievica)",
    "en-simple": "Simple English",
    "pnb": "Western Punjabi",
}
_PROJECTS = {"commonswiki": "Wikimedia Commons", "wikidatawiki": "Wikidata"}


def language_tag(wiki: str) -> str | None:
    """Returns the BCP 47 tag of a public wiki, if it has one language and we know its name."""
    code, _, family = (wikimedia_domain(wiki) or "").partition(".")
    tag = _TAGS.get(code, code)
    return tag if family != "wikimedia.org" and _language_name(tag) else None


def wiki_label(wiki: str, briefly: bool = False) -> str:
    """Returns `German Wikipedia`, or `German` for short. Without a language, it is the domain."""
    domain = wikimedia_domain(wiki) or wiki
    if not (tag := language_tag(wiki)):
        return _PROJECTS.get(wiki, domain)
    language, family = _language_name(tag), domain.split(".")[1].capitalize()
    return language if briefly and family == "Wikipedia" else f"{language} {family}"


def _language_name(tag: str) -> str:
    return _NOT_IN_CLDR.get(tag) or str(Locale("en").languages.get(tag, ""))
