"""SQL for whether two rows are about the same revision or log item. An id alone doesn't say.

A wiki that is reinstalled, or restored from a backup, gives its ids out again.
"""

from wikiedits_assets.mediawiki.log_items import LOG_DELAY
from wikiedits_assets.mediawiki.sha1 import BLANK_SHA1


def same_revision(one: str, other: str) -> str:
    """Compares two rows that have one `revision_id`, by `revision_dt` and `revision_sha1`."""
    # Dumps lose texts, so the blank text's hash is not known to be the revision's.
    ours, theirs = (f"nullif({row}.revision_sha1, '{BLANK_SHA1}')" for row in (one, other))
    return f"""(coalesce({one}.revision_dt = {other}.revision_dt, true)
        AND coalesce({ours} = {theirs} OR length({ours}) != length({theirs}), true))"""


def same_log_item(one: str, other: str) -> str:
    """Compares two rows that have one `log_id`."""
    return f"({one}.log_dt = {other}.log_dt AND {one}.log_kind = {other}.log_kind)"


def is_about(hiding: str, saved: str) -> str:
    """Whether a row of the ledger is about a revision with its id that was `saved` at that time.

    An event may give the time a little late. With no time, it is about any older revision.
    """
    is_close = f"abs(date_diff('second', {saved}, {hiding}.event_dt)) <= {LOG_DELAY.seconds}"
    return f"coalesce({is_close}, {saved} <= {hiding}.as_of, true)"
