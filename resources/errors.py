"""The one error that users see."""


class UserError(Exception):
    """A fault in the input or its surroundings. The message names the cause and stands alone."""
