"""An afternoon on the synthetic wiki, as page_change events: news, an edit war and a bot run."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count
from typing import Any
from urllib.parse import quote
from uuid import UUID

from wikiedits_assets.mediawiki.sha1 import sha1_of

Message = dict[str, Any]
_FIRST_ID = 1_000_000


def editor(number: int, is_bot: bool = False) -> Message:
    """Every fifth is anonymous."""
    if number % 5 == 4 and not is_bot:
        return {"user_text": f"2001:DB8:0:0:0:0:0:{number:X}", "groups": ["*"], "is_temp": False}
    return {
        "user_text": f"Made {'bot' if is_bot else 'editor'} {number}",
        "user_id": number + 1,
        "groups": ["*", "user", "autoconfirmed", *["bot"] * is_bot],
        "is_bot": is_bot,
        "is_system": False,
        "is_temp": False,
        "edit_count": 1 + number * 37 % 5000,
        "registration_dt": "2020-01-01T00:00:00Z",
        "first_edit_dt": "2020-01-02T00:00:00Z",
    }


@dataclass
class SyntheticStream:
    """Writes events in the real schema, and remembers each page's latest revision."""

    wiki: str = "madewiki"
    domain: str = "madewiki.example"
    dice: random.Random = field(default_factory=lambda: random.Random(1))
    _revision_ids: Iterator[int] = field(default_factory=lambda: count(_FIRST_ID))
    _latest: dict[int, Message] = field(default_factory=dict)

    def change(
        self,
        time: datetime,
        page_id: int,
        title: str,
        user: Message,
        kind: str = "edit",
        text: str | None = None,
        namespace: int = 0,
    ) -> Message:
        when, title = f"{time.isoformat()}Z", title.replace(" ", "_")
        revision_id, prior = next(self._revision_ids), self._latest.get(page_id)
        content = (f"Revision {revision_id}" if text is None else text).encode()
        slot = {"slot_role": "main", "content_model": "wikitext", "content_format": "text/x-wiki"}
        slot_facts = {"content_sha1": sha1_of(content), "content_size": len(content)}
        self._latest[page_id] = revision = {
            "rev_id": revision_id,
            "rev_parent_id": prior["rev_id"] if prior else 0 if kind == "create" else 1,
            "rev_dt": when,
            "rev_sha1": slot_facts["content_sha1"],
            "rev_size": len(content),
            "comment": f"Made edit {revision_id}",
            "editor": user,
            "content_slots": {"main": {**slot, **slot_facts, "origin_rev_id": revision_id}},
            "is_minor_edit": False,
            **dict.fromkeys(
                ["is_content_visible", "is_editor_visible", "is_comment_visible"], True
            ),
        }
        return {
            "$schema": "/mediawiki/page/change/1.11.0",
            "changelog_kind": "insert" if kind == "create" else "update",
            "page_change_kind": kind,
            "dt": when,
            "wiki_id": self.wiki,
            "page": {
                "page_id": page_id,
                "page_title": title,
                "namespace_id": namespace,
                "is_redirect": False,
            },
            "performer": user,
            "revision": revision,
            **({"prior_state": {"revision": prior}} if prior else {}),
            "meta": {
                "stream": "mediawiki.page_change.v1",
                "id": str(UUID(int=self.dice.getrandbits(128))),
                "dt": when,
                "domain": self.domain,
                "uri": f"https://{self.domain}/wiki/{quote(title)}",
            },
        }


def synthetic_afternoon(start: datetime) -> list[Message]:
    stream = SyntheticStream()
    dice = stream.dice

    def times(first_minute: int, last_minute: int, edits: int) -> list[datetime]:
        seconds = (dice.randrange(60 * first_minute, 60 * last_minute) for _ in range(edits))
        return sorted(start + timedelta(seconds=second) for second in seconds)

    events = []
    stories = {
        "Made Island eruption": (135, 42, 16),
        "Mount Made": (150, 14, 6),
        "Made Cup final": (20, 40, 9),
    }
    for page_id, (title, (minute, edits, editors)) in enumerate(stories.items(), start=_FIRST_ID):
        for number, time in enumerate(times(minute, 180, edits)):
            kind = "create" if (page_id, number) == (_FIRST_ID, 0) else "edit"
            events.append(
                stream.change(time, page_id, title, editor(dice.randrange(editors)), kind)
            )
    for number, time in enumerate(times(140, 180, 24)):
        text = f"Insult {number}" if number % 2 else "The agreed text"
        events.append(
            stream.change(
                time, _FIRST_ID + 10, "Disputed border", editor(4 if number % 2 else 1), text=text
            )
        )
    for time in times(130, 180, 18):
        events.append(stream.change(time, _FIRST_ID + 11, "One person's essay", editor(21)))
    for time in times(120, 180, 120):
        events.append(stream.change(time, _FIRST_ID + 12, "Bot-kept list", editor(22, is_bot=True)))
    for number, time in enumerate(times(0, 180, 600), start=100):
        events.append(
            stream.change(time, _FIRST_ID + number, f"Quiet page {number}", editor(number))
        )
    return sorted(events, key=lambda event: event["dt"])
