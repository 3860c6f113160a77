"""What a partition was built with, and so whether it would come out differently today."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, Self

from wikiedits_assets.lakehouse.schema import PartitionValues
from wikiedits_assets.lakehouse.stored_table import StoredTable, digest
from wikiedits_assets.tables.discovery import declarations

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|--.*|/\*[\s\S]*?\*/|\w+|\S""")


class Version(NamedTuple):
    """Committed with a partition's rows, as its source version."""

    code: str = ""
    inputs: str = ""
    """A digest of what it was made from."""
    live_inputs: str = ""
    """Likewise, of the tables that change every few seconds."""
    reloads: str = ""
    """How often the text that it was made from has been repaired."""
    options: str = ""
    """A digest of the wikis' options that shaped its rows."""

    def __str__(self) -> str:
        return ":".join(self)

    @classmethod
    def of(cls, stored: StoredTable, partition: PartitionValues) -> Self:
        text = stored.source_version(partition) or ""
        return cls(*text.split(":")) if ":" in text else cls()


@cache
def code_version(asset: str) -> str:
    """Returns the asset's own number, and a hash of its columns and of the SQL in its folder."""
    declared = declarations()[asset]
    folder = Path(str(files(f"wikiedits_assets.tables.{asset}")))
    texts = [path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*.sql"))]
    tokens = [
        token if token[0] in "'\"" else token.lower()
        for text in [*texts, declared.shared_sql()]
        for token in sql_tokens(text)
    ]
    return f"{declared.version}-{digest(tokens, declared.table.schema.names)[:8]}"


def sql_tokens(query: str) -> list[str]:
    """Returns a query's words and signs, whatever its comments and layout."""
    return [token for token in _TOKEN.findall(query) if not token.startswith(("--", "/*"))]
