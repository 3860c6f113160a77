"""Finds the names and titles that someone may have meant by what they typed."""

from collections.abc import Collection
from enum import IntEnum
from typing import Any

from wikiedits_assets.lakehouse.duckdb.session import Session
from wikiedits_assets.lakehouse.session import Relation
from wikiedits_assets.mediawiki.text.words import any_case

_SPACES = "[ _]*"
_MIN_SIMILARITY = 0.8

Row = dict[str, Any]


class Match(IntEnum):
    """How well a name fits, best first. All but the first forgive case, accents and spaces."""

    EXACT = 0
    SAME = 1
    START = 2
    WORD = 3
    INSIDE = 4
    NEAR = 5


_CONTAINING = f"""SELECT
    * EXCLUDE (bare),
    CASE
        WHEN list_contains($spellings, replace(name, '_', ' ')) THEN {Match.EXACT:d}
        WHEN regexp_full_match(bare, $pattern) THEN {Match.SAME:d}
        WHEN regexp_matches(bare, '^' || $pattern) THEN {Match.START:d}
        WHEN regexp_matches(bare, '[^\\pL\\pN]' || $pattern) THEN {Match.WORD:d}
        ELSE {Match.INSIDE:d}
    END AS match
FROM (SELECT *, strip_accents(name) AS bare FROM $rows) WHERE regexp_matches(bare, $pattern)
ORDER BY match, edits DESC, name LIMIT $limit"""


def find_names(sql: Session, rows: Relation, typed: Collection[str], limit: int) -> list[Row]:
    """Returns the best of the rows, which have a `name` and `edits`, each with its `match`.

    `typed` has the spellings of one name. Near misses are sought only if none is the same.
    """
    spellings = sorted({" ".join(text.replace("_", " ").split()) for text in typed})
    stripped = (sql.value("SELECT strip_accents($text)", text=text) for text in spellings)
    if not (bare := [text for text in stripped if text.strip()]):
        return []
    letters = (_SPACES.join(map(any_case, text.replace(" ", ""))) for text in bare)
    found: list[Row] = sql.arrow(
        _CONTAINING, rows=rows, spellings=spellings, pattern=f"({'|'.join(letters)})", limit=limit
    ).to_pylist()
    if len(found) == limit or (found and found[0]["match"] <= Match.SAME):
        return found
    near = _nearest(sql, rows, bare, limit)
    names = {row["name"] for row in found}
    return [*found, *(row for row in near if row["name"] not in names)][:limit]


def _nearest(sql: Session, rows: Relation, bare: list[str], limit: int) -> list[Row]:
    """Compares what follows any prefix, as a shared prefix would make all names look alike."""
    query = f"""SELECT * EXCLUDE (plain, score), {Match.NEAR:d} AS match FROM (
            SELECT *, jaro_winkler_similarity(
                split_part(plain, ':', -1), trim(split_part(lower($text), ':', -1)), $least
            ) AS score
            FROM (
                SELECT *, replace(replace(lower(strip_accents(name)), '_', ' '), '>', ':') AS plain
                FROM $rows
            )
        ) WHERE score > 0
        ORDER BY score + jaro_winkler_similarity(plain, lower($text)) / 4 DESC, edits DESC, name
        LIMIT $limit"""
    found = sql.arrow(query, rows=rows, limit=limit, text=min(bare, key=len), least=_MIN_SIMILARITY)
    return list(found.to_pylist())
