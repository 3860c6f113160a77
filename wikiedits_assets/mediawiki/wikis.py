"""Wikis' names, and the domains of Wikimedia's."""

import re

from resources.errors import UserError

# Codes longer than a language's usual two or three letters.
_LONG_CODES = (
    "bat_smg|beta|cbk_zam|fiu_vro|map_bms|nds_nl|nostalgia|pa_us|punjabi|roa_rup|roa_tara|romd|"
    "simple|test|test2|thankyou|zh_classical|zh_min_nan|zh_yue"
)
_CODE_AND_FAMILY = re.compile(
    rf"([a-z]{{2,3}}|{_LONG_CODES})"
    r"(wiktionary|wiki(?:books|media|news|quote|source|versity|voyage)?)"
)
_UNDER_WIKIMEDIA = re.compile(
    r"(advisory|commons|donate|foundation|incubator|login|meta|outreach|quality|species|strategy"
    r"|usability|vote|wikimania(?:20\d\d)?)wiki"
)
_PRIVATE = ("ecwikimedia", "fdcwiki", "ilwikimedia")  # Named like public ones.
_IRREGULAR = {
    "abstractwiki": "abstract.wikipedia",
    "apiportalwiki": "api.wikimedia",
    "be_x_oldwiki": "be-tarask.wikipedia",
    "etwikimedia": "ee.wikimedia",
    "labswiki": "wikitech.wikimedia",
    "labtestwiki": "labtestwikitech.wikimedia",
    "mediawikiwiki": "www.mediawiki",
    "sourceswiki": "wikisource",
    "testcommonswiki": "test-commons.wikimedia",
    "testwikidatawiki": "test.wikidata",
    "wikidatawiki": "www.wikidata",
    "wikifunctionswiki": "www.wikifunctions",
}


def is_wiki_name(name: str) -> bool:
    """Names end up in paths and partition keys, so they are kept plain."""
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name))


def checked_wiki(name: str) -> str:
    if not is_wiki_name(name):
        raise UserError(
            f"{name!r} cannot name a wiki. Use up to 64 letters, digits, _ and -, as in nnwiki."
        )
    return name


def wikimedia_domain(wiki: str) -> str | None:
    """The domain, if the name is that of a public Wikimedia wiki."""
    if wiki in _IRREGULAR:
        return f"{_IRREGULAR[wiki]}.org"
    if match := _UNDER_WIKIMEDIA.fullmatch(wiki):
        return f"{match[1]}.wikimedia.org"
    if wiki not in _PRIVATE and (match := _CODE_AND_FAMILY.fullmatch(wiki)):
        family = "wikipedia" if match[2] == "wiki" else match[2]
        return f"{match[1].replace('_', '-')}.{family}.org"
    return None


def language_of(domain: str | None) -> str:
    """Returns the language code in a Wikimedia domain, or nothing for a wiki such as Commons."""
    match = re.fullmatch(r"(?!www)([a-z-]+)\.wik(?!imedia|idata)[a-z]+\.org", domain or "")
    return match[1] if match else ""


def named_after(place: str) -> str:
    """Makes a wiki's name from its host, with any path. It is empty if nothing of them is plain."""
    return re.sub("[^a-z0-9]+", "_", place.lower().removeprefix("www.")).strip("_")[:64]


def wiki_at(host: str) -> str:
    """Returns Wikimedia's name for the wiki at `host`, or else a name made from the host."""
    code, _, rest = host.replace("-", "_").partition(".")
    likely = (*_IRREGULAR, f"{code}wiki", code + rest.removesuffix(".org"))
    return next((wiki for wiki in likely if wikimedia_domain(wiki) == host), named_after(host))


def project_of(wiki: str, host: str | None = None) -> str:
    """`host` is where a dump says it is from: a company's `mywiki` is not Burmese Wikipedia."""
    domain = wikimedia_domain(wiki)
    return domain.removesuffix(".org") if domain and host in (domain, None) else wiki
