"""What a wiki says of itself."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote, urljoin, urlsplit

from resources.action_api import ActionApi
from resources.errors import UserError
from wikiedits_assets.times import parsed_time


@dataclass(frozen=True)
class SiteInfo:
    domain: str
    article_url: str
    content_namespaces: frozenset[int]
    now: datetime

    def url_of(self, title: str) -> str:
        return self.article_url.replace("$1", quote(title))


def site_info(api: ActionApi) -> SiteInfo:
    reply = next(api.query(meta="siteinfo", siprop="general|namespaces"))
    if "general" not in reply:
        raise UserError(f"{api.url} is no MediaWiki API. The address usually ends in /api.php.")
    url = urljoin(api.url, reply["general"]["server"]) + reply["general"]["articlepath"]
    content = frozenset(space["id"] for space in reply["namespaces"].values() if space["content"])
    return SiteInfo(urlsplit(url).netloc, url, content, parsed_time(reply["now"]))
