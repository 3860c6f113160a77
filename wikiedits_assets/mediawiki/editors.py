"""Who is anonymous, temporary, a bot, a system account, an imported name or a person."""

from string import Template

# Python, DuckDB and Spark read these patterns alike.
BOT_NAME = "bot([^a-z]|$)"
"""Found in the name in lower case."""
TEMPORARY_NAME = "^~2[0-9]{3}-[0-9-]+$"
ADDRESS = r"^([0-9]{1,3}(\.[0-9]{1,3}){3}|[0-9A-Fa-f]{0,4}(:[0-9A-Fa-f]{0,4}){2,7})$"
NOBODYS_NAME = "(^|>)({})$".format(
    "|".join([ADDRESS[1:-1], TEMPORARY_NAME[1:-1], r"[a-z0-9-]+(\.[A-Za-z0-9-]+){2,}"])
)
"""What stands for an editor with no account, with or without an import's prefix.

Old wikis also recorded host names, and masked addresses such as 192.0.2.xxx.
"""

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
    "imported": "user_is_imported",
    "temporary": "user_is_temporary",
    "anonymous": "user_is_anonymous",
    "person": "NOT user_is_anonymous",
}
"""Conditions on edit_hourly's columns. The first match wins, and a hidden editor has none.

Where groups are unknown, user_is_bot is null, and the name alone tells a bot from a person.
"""

IS_PERSON_BY_NAME = "editor_kind IN ('person', 'imported')"
"""The kinds in which one name is one person, so that they can be counted and followed."""

LATEST_NAME = "coalesce(event_user_text, event_user_text_historical)"
_FRAGMENTS = {
    # All but the last two read history's columns.
    "editor_name": f"CASE WHEN list_contains(revision_deleted_parts, 'user') THEN NULL "
    f"ELSE {LATEST_NAME} END",
    # On a bare column, DuckDB matches each distinct name once.
    "is_system_account": f"(coalesce(regexp_matches(event_user_text, '{SYSTEM_NAME}'), "
    f"regexp_matches(event_user_text_historical, '{SYSTEM_NAME}')) "
    "AND $is_listed_bot IS NOT FALSE)",
    "is_imported": "CASE WHEN event_user_is_anonymous "
    f"THEN NOT regexp_matches({LATEST_NAME}, '{NOBODYS_NAME}') ELSE event_user_is_anonymous END",
    # Null where history's signs decide. Wikimedia's has none for a name with no account.
    "is_bot_before_signs": "coalesce($is_listed_bot, CASE WHEN event_user_is_anonymous "
    f"THEN nullif(regexp_matches(lower({LATEST_NAME}), '{BOT_NAME}'), false) END)",
    "editor_kind": f"CASE {' '.join(f'WHEN {c} THEN {k!r}' for k, c in KINDS.items())} END",
    "is_person_by_name": IS_PERSON_BY_NAME,
}


def with_editor_rules(query: str) -> str:
    """Returns the SQL with the rules above written out.

    Those on bots and system accounts then need $is_listed_bot, from tables/listed_editors.py.
    """
    return Template(query).safe_substitute(_FRAGMENTS)
