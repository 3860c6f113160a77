"""A wiki's recent changes, as the same events that the stream gives."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from resources.action_api import ActionApi, Json, api_time
from wikiedits_assets.mediawiki.api.revisions import REVERT_TAGS
from wikiedits_assets.mediawiki.api.site_info import SiteInfo
from wikiedits_assets.mediawiki.events.event import POLLED, Event, as_arrow
from wikiedits_assets.mediawiki.events.reader import LOG_KINDS, revert_evidence, visibility_events
from wikiedits_assets.mediawiki.logs.groups import RightsLog
from wikiedits_assets.mediawiki.sha1 import base36
from wikiedits_assets.times import in_utc

_PROPERTIES = "ids|title|timestamp|user|userid|comment|flags|sizes|tags|sha1|loginfo|redirect"
_KINDS_BY_LOG = {"protect": "protect", "upload": "upload", "import": "import", "merge": "import"}
_NO_USERS = "Live edits lack their editors' groups, edit counts and registration dates."
_NO_REVISIONS = "Live counts lack the revisions that moves, protections and uploads save."


class RecentChanges:
    def __init__(self, api: ActionApi, wiki: str, site: SiteInfo) -> None:
        self._api, self._wiki, self._site = api, wiki, site
        self._seen: set[tuple[int, bool]] = set()

    def pages(
        self, start: datetime, end: datetime | None = None
    ) -> Iterator[tuple[list[Event], Json]]:
        """Each reply with its new events: onwards from `start`, or back from it to `end`."""
        span = {"rcdir": "older", "rcend": api_time(end)} if end else {"rcdir": "newer"}
        rights = None
        for reply in self._api.query(
            list="recentchanges",
            rcstart=api_time(start),
            rclimit=500,
            rctype="edit|new|log",
            rcprop=_PROPERTIES,
            **span,
        ):
            # An edit comes again when it is tagged as reverted.
            rows = {(r["rcid"], "mw-reverted" in r["tags"]): r for r in reply["recentchanges"]}
            new = [row for key, row in rows.items() if key not in self._seen and "title" in row]
            events = [event for row in new for event in self._events(row)]
            if any(event.user_id for event in events) and self._api.offers("users", _NO_USERS):
                rights = rights or RightsLog(self._api, since=end or start)
                self._describe_editors(events, rights)
            as_arrow(events)  # A value of the wrong type must fail this wiki, not the commit.
            yield events, reply
            self._seen |= set() if end else rows.keys()

    def _events(self, row: Json) -> list[Event]:
        event = self._about(row, row["title"], row["ns"], f"{row['rcid']}")
        event.page_id, event.page_is_redirect = row["pageid"] or None, row["redirect"]
        if row["type"] != "log":
            event.event_kind = "create" if row["type"] == "new" else "edit"
            return self._with_revision(event, row, row["old_revid"], row["newlen"] - row["oldlen"])
        log, details = (row["logtype"], row["logaction"]), row.get("logparams") or {}
        if log == ("delete", "revision") and details.get("type") == "revision":
            return visibility_events(
                event, list(map(int, details["ids"])), details["new"]["bitmask"]
            )
        _name_user(event, row)
        event.event_kind = LOG_KINDS.get(log) or _KINDS_BY_LOG.get(row["logtype"], "")
        if event.event_kind == "move":
            moved = self._about(
                row, details["target_title"], details["target_ns"], f"{row['rcid']}"
            )
            moved.event_kind, moved.prior_page_title = "move", event.page_title
            moved.prior_page_namespace_id = row["ns"]
            return self._revisions_made_by(moved, row)
        if event.event_kind in ("protect", "upload"):
            return self._revisions_made_by(event, row)
        if "dest_title" in details:
            target = self._about(
                row, details["dest_title"], details["dest_ns"], f"{row['rcid']}/to"
            )
            return [event, replace(target, event_kind="import")]
        return [event] if event.event_kind else []

    def _about(self, row: Json, title: str, namespace: int, local_id: str) -> Event:
        title = title.replace(" ", "_")
        return Event(
            f"{POLLED}{self._wiki}:{local_id}",
            datetime.fromisoformat(row["timestamp"]),
            "",
            self._wiki,
            self._site.domain,
            page_title=title,
            page_url=self._site.url_of(title),
            page_namespace_id=namespace,
            page_is_content=namespace in self._site.content_namespaces,
        )

    def _with_revision(
        self, event: Event, row: Json, parent_id: int, bytes_diff: int
    ) -> list[Event]:
        event.event_id = f"{POLLED}{self._wiki}:r{row['revid']}"
        event.revision_id, event.revision_parent_id = row["revid"], parent_id
        event.revision_dt, event.revision_bytes_diff = event.event_dt, bytes_diff
        event.revision_sha1 = (
            base36(row["sha1"]) if row.get("sha1") and not row.get("sha1hidden") else None
        )
        event.revision_comment = None if row.get("commenthidden") else row.get("comment")
        event.revision_tags = row["tags"]
        event.revert_evidence = revert_evidence(
            bool(REVERT_TAGS & {*row["tags"]}), event.revision_comment
        )
        _name_user(event, row)
        if "mw-reverted" not in row["tags"]:
            return [event]
        tagged = Event(f"{event.event_id}/reverted", event.event_dt, "tags", self._wiki)
        return [event, replace(tagged, revision_id=row["revid"], revision_tags=row["tags"])]

    def _revisions_made_by(self, event: Event, row: Json) -> list[Event]:
        """Moves, protections and uploads save revisions that have no rows of their own."""
        if not self._api.offers("allrevisions", _NO_REVISIONS):
            return [event]
        time, margin = in_utc(event.event_dt), timedelta(seconds=5)
        pages = self._api.listed(
            "allrevisions",
            arvstart=api_time(time + margin),
            arvend=api_time(time - margin),
            arvlimit="max",
            arvprop="ids|timestamp|user|userid|comment|size|sha1|tags",
            **({"arvuser": row["user"]} if "user" in row else {}),
        )
        own, redirects = [event], []
        for page in pages:
            for revision in page["revisions"]:
                if revision["revid"] == row["revid"]:
                    event.page_id = page["pageid"]
                    own = self._with_revision(event, revision, revision["parentid"], 0)
                elif (
                    event.prior_page_title
                    and revision["revid"] == row["revid"] + 1
                    and not revision["parentid"]
                ):
                    redirect = self._about(revision, row["title"], row["ns"], "")
                    redirect.event_kind, redirect.page_id = "create", page["pageid"]
                    redirect.page_is_redirect = True
                    redirects = self._with_revision(redirect, revision, 0, revision["size"])
        return own + redirects

    def _describe_editors(self, events: list[Event], rights: RightsLog) -> None:
        ids = sorted({event.user_id for event in events if event.user_id})
        properties = "groupmemberships|registration|editcount"
        replies = self._api.query_each("ususerids", ids, list="users", usprop=properties)
        users = {u["userid"]: u for reply in replies for u in reply["users"] if "name" in u}
        for event in events:
            if user := users.get(event.user_id):
                today = [membership["group"] for membership in user["groupmemberships"]]
                event.user_groups = rights.groups_at(user["name"], in_utc(event.event_dt), today)
                event.user_is_bot = event.user_is_bot or "bot" in event.user_groups
                event.user_edit_count = user["editcount"]
                if user["registration"]:
                    event.user_registration_dt = datetime.fromisoformat(user["registration"])


def _name_user(event: Event, row: Json) -> None:
    """A revision may hide the user that its log entry shows, so this also clears one."""
    shown = {} if row.get("userhidden") else row
    event.user_id, event.user_text = shown.get("userid") or None, shown.get("user")
    event.user_is_anonymous = bool(row.get("anon")) if shown else None
    event.user_is_temporary = bool(row.get("temp")) if shown else None
    event.user_is_bot, event.user_groups = (bool(row.get("bot")), []) if shown else (None, None)
