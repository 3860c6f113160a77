"""Who is anonymous, temporary, a bot, a system account or a person."""

from string import Template

# Python, DuckDB and Spark read these patterns alike.
BOT_NAME = "bot([^a-z]|$)"
"""Found in the name in lower case."""
TEMPORARY_NAME = "^~2[0-9]{3}-[0-9-]+$"
ADDRESS = r"^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]{0,4}(:[0-9A-Fa-f]{0,4}){2,7})$"

SYSTEM_ACCOUNTS = (
    # MediaWiki's reserved names, in English.
    *("MediaWiki default", "Conversion script", "Maintenance script", "ScriptImporter"),
    *("Template namespace initialisation script", "Delete page script", "Move page script"),
    *("Command line script", "Unknown user", "Redirect fixer", "System messenger"),
    *("Proxy blocker", "MediaWiki spam cleanup", "MediaWiki automatic change"),
    # Extensions' accounts.
    *("MediaWiki message delivery", "Flow talk page manager", "Global rename script"),
    *("Abuse filter", "Edit filter", "Babel AutoCreate", "FuzzyBot", "New user message"),
    *("Translation Notification Bot", "Automoderator"),
    # Fandom's, which set up a wiki and welcome its editors.
    *("CreateWiki script", "Wikia", "FANDOM", "Fandom"),
)
SYSTEM_NAME = f"(^|>)({'|'.join(SYSTEM_ACCOUNTS)})$"
"""An import may add a prefix, as in `imported>MediaWiki default`."""

KINDS = {
    "system": "user_is_system",
    "bot": "user_is_bot OR user_is_bot_by_name",
    "temporary": "user_is_temporary",
    "anonymous": "user_is_anonymous",
    "person": "NOT user_is_anonymous",
}
"""Conditions on edit_hourly's columns. The first match wins, and a hidden editor has none.

Where groups are unknown, user_is_bot is null, and the name alone tells a bot from a person.
"""

_NAME = "coalesce(event_user_text, event_user_text_historical)"
_FRAGMENTS = {
    # These two read history's columns.
    "editor_name": f"CASE WHEN list_contains(revision_deleted_parts, 'user') THEN NULL "
    f"ELSE {_NAME} END",
    # On a bare column, DuckDB matches each distinct name once.
    "is_system_account": f"coalesce(regexp_matches(event_user_text, '{SYSTEM_NAME}'), "
    f"regexp_matches(event_user_text_historical, '{SYSTEM_NAME}'))",
    "editor_kind": f"CASE {' '.join(f'WHEN {c} THEN {k!r}' for k, c in KINDS.items())} END",
}


def with_editor_rules(query: str) -> str:
    """The SQL with $editor_name, $is_system_account and $editor_kind written out."""
    return Template(query).safe_substitute(_FRAGMENTS)
