"""What a user should hear: on standard error for a command, and in the run's log."""

import logging
from datetime import timedelta
from typing import Never

from tqdm import tqdm

notices = logging.getLogger("wikiedits")


def count_progress(label: str, unit: str, total: int, done: int) -> "tqdm[Never]":
    return tqdm(
        desc=label, total=total, initial=done, unit=f" {unit}", disable=None, delay=1, leave=False
    )


def in_bytes(size: float) -> str:
    return tqdm.format_sizeof(size, suffix="B")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_words(span: timedelta) -> str:
    seconds = max(0, round(span.total_seconds()))
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:,} {unit}"
    return f"{seconds} s"
