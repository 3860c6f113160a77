"""What a wiki says of itself."""

import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote, urljoin, urlsplit

from resources.action_api import ActionApi, Json
from resources.api_replies import NoApiError
from resources.errors import UserError
from wikiedits_assets.mediawiki.interwikis import Interwikis
from wikiedits_assets.mediawiki.namespaces import Namespace
from wikiedits_assets.mediawiki.origin import Origin
from wikiedits_assets.mediawiki.site import Site
from wikiedits_assets.times import parsed_time

OLDEST_VERSION = (1, 32)
"""The first whose API gives a revision's slots."""


@dataclass(frozen=True)
class SiteInfo:
    domain: str
    article_url: str
    settings: Site
    now: datetime
    origin: Origin
    version: tuple[int, ...]
    namespaces: list[Namespace]
    redirect_words: list[str]
    pages: int
    edits: int
    accounts: int

    @property
    def content_namespaces(self) -> set[int]:
        return {space.id for space in self.namespaces if space.is_content}

    def url_of(self, title: str) -> str:
        return self.article_url.replace("$1", quote(title))

    def refuse_if_too_old(self) -> None:
        if self.version and self.version < OLDEST_VERSION:
            raise _too_old(self.domain, self.version)


def site_info(api: ActionApi) -> SiteInfo:
    parts = "general|namespaces|namespacealiases|magicwords|statistics|"
    parts += "interwikimap|variables|functionhooks"
    reply = next(api.query(meta="siteinfo", siprop=parts))
    if "general" not in reply:
        raise NoApiError(api.url)
    general, statistics = reply["general"], reply.get("statistics", {})
    version = tuple(map(int, re.findall(r"\d+", general.get("generator", ""))[:2]))
    if not reply["now"]:  # Before 1.25, the rest of the reply has another format.
        raise _too_old(api.url, version)
    url = urljoin(api.url, general["server"]) + general["articlepath"]
    words = {word["name"]: word["aliases"] for word in reply.get("magicwords", ())}
    return SiteInfo(
        domain=urlsplit(url).netloc,
        article_url=url,
        settings=_settings(reply, url, words),
        now=parsed_time(reply["now"]),
        origin=Origin(
            # With a table prefix, the id is not the name that a dump gives.
            database=None if "-" in (wiki_id := general.get("wikiid", "-")) else wiki_id,
            host=urlsplit(url).hostname,
            title=general.get("sitename"),
        ),
        version=version,
        namespaces=_namespaces(reply),
        redirect_words=words.get("redirect", []),
        pages=statistics.get("pages", 0),
        edits=statistics.get("edits", 0),
        accounts=statistics.get("users", 0),
    )


def _settings(reply: Json, article_url: str, words: dict[str, list[str]]) -> Site:
    spaces, prefixes = reply["namespaces"].values(), reply.get("interwikimap", ())
    languages = frozenset(
        each["prefix"] for each in prefixes if "language" in each or each.get("extralanglink")
    )
    interwikis = Interwikis(
        languages=languages,
        others=frozenset(each["prefix"] for each in prefixes) - languages,
        own=frozenset(each["prefix"] for each in prefixes if each.get("localinterwiki")),
    )
    variables, functions = reply.get("variables", ()), reply.get("functionhooks", ())
    magic = {alias for name in variables for alias in words.get(name, ())}
    magic |= {f"{alias.rstrip(':')}:" for name in functions for alias in words.get(name, ())}
    return Site(
        article_url=article_url,
        language=reply["general"].get("lang"),
        case_sensitive=tuple(s["id"] for s in spaces if s.get("case") == "case-sensitive"),
        with_subpages=tuple(space["id"] for space in spaces if space.get("subpages")),
        interwikis=interwikis,
        magic_words=tuple(sorted(magic)),
    )


def _namespaces(reply: Json) -> list[Namespace]:
    aliases = reply.get("namespacealiases", ())
    return [
        Namespace(
            space["id"],
            space["name"],
            space.get("canonical", ""),
            sorted(alias["alias"] for alias in aliases if alias["id"] == space["id"]),
            space["content"],
        )
        for space in reply["namespaces"].values()
    ]


def _too_old(site: str, version: tuple[int, ...]) -> UserError:
    ours, oldest = (".".join(map(str, numbers)) for numbers in (version, OLDEST_VERSION))
    return UserError(
        f"{site} runs MediaWiki {ours}, and building from the API takes {oldest} or later. "
        "Make a dump with dumpBackup.php or wikiteam3, and load that."
    )
