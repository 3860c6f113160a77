"""The one error that users see."""


class UserError(Exception):
    """A fault in the input or its surroundings. The message names the cause and stands alone."""


def cause_of(error: BaseException) -> str:
    """The innermost cause, such as "Connection refused", without the layers around it."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def first_line(error: object) -> str:
    """Databases put the cause there, and the query or their hints after it."""
    return str(error).strip().partition("\n")[0]
