"""Counts and tables in plain text, for the results that print themselves."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Return "1 fold" or "5 folds"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Return a line for each row: its name on the left, and then its numbers on the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ([name.ljust(first), *map(str.rjust, numbers, widths)] for name, *numbers in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)
