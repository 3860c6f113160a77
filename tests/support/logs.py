"""Small log dumps, written out by hand."""

from xml.sax.saxutils import escape

import phpserialize


def item(number, kind, title, params="", comment="", user=1, at=None):
    """It is logged at the time that `revision` gives a revision of the same number.

    `params` is a dict or old-style text, and `user` an id or a whole <contributor>. A title or
    comment of None is hidden.
    """
    at = at or f"2020-01-01T{number // 60 % 24:02}:{number % 60:02}:00Z"
    if isinstance(user, int):
        user = f"<contributor><username>User {user}</username><id>{user}</id></contributor>"
    if isinstance(params, dict):
        params = phpserialize.dumps(params).decode()
    log_type, _, action = kind.partition("/")
    reason = '<comment deleted="deleted"/>'
    if comment is not None:
        reason = f"<comment>{escape(comment)}</comment>"
    subject = '<text deleted="deleted"/>'
    if title is not None:
        subject = f"<logtitle>{escape(title)}</logtitle><params>{escape(params)}</params>"
    return (
        f"<logitem><id>{number}</id><timestamp>{at}</timestamp>{user}{reason}"
        f"<type>{log_type}</type><action>{action or log_type}</action>{subject}</logitem>\n"
    )


def move(number, source, target, noredir="0", **options):
    return item(number, "move", source, {"4::target": target, "5::noredir": noredir}, **options)
