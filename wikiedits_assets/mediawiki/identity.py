"""SQL for whether the rows `new` and `old` are the same revision or log item.

An id alone doesn't say: a wiki that is reinstalled or restored gives its ids out again.
"""

from wikiedits_assets.mediawiki.logs.items import LOG_DELAY
from wikiedits_assets.mediawiki.sha1 import BLANK_SHA1

# Dumps lose texts, so the blank text's hash is not known to be the revision's. Nor is one in
# another base, as some tools write it, known to differ.
_NEW_HASH, _OLD_HASH = (f"nullif({row}.revision_sha1, '{BLANK_SHA1}')" for row in ("new", "old"))

SAME_REVISION = f"""(new.revision_id = old.revision_id
    AND coalesce(new.revision_dt = old.revision_dt, true)
    AND coalesce({_NEW_HASH} = {_OLD_HASH} OR length({_NEW_HASH}) != length({_OLD_HASH}), true))"""
SAME_LOG_ITEM = (
    "(new.log_id = old.log_id AND new.log_dt = old.log_dt AND new.log_kind = old.log_kind)"
)


def is_about(hiding: str, saved: str) -> str:
    """Whether a row of the ledger is about a revision with its id that was `saved` at that time.

    An event may give the time a little late. With no time, it is about any older revision.
    """
    is_close = f"abs(date_diff('second', {saved}, {hiding}.event_dt)) <= {LOG_DELAY.seconds}"
    return f"coalesce({is_close}, {saved} <= {hiding}.as_of, true)"
