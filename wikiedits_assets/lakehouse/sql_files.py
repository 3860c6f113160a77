"""Transforms are SQL files that lie beside the module that runs them."""

from pathlib import Path


def sql_beside(module_file: str, name: str) -> str:
    return Path(module_file).with_name(name).read_text(encoding="utf-8")
