"""Tables of results, printed as Markdown."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Table:
    """A section of the report. Its columns are the keys of its rows."""

    title: str
    explanation: str


class Report:
    """Collects rows; tables and rows appear in the order in which they are first added."""

    def __init__(self) -> None:
        self._rows: dict[Table, list[Mapping[str, str]]] = defaultdict(list)
        self._notes: dict[Table, dict[str, None]] = defaultdict(dict)

    def add(self, table: Table, row: Mapping[str, str], notes: Iterable[str] = ()) -> None:
        """Add a row, and notes to print once below its table."""
        self._rows[table].append(row)
        self._notes[table].update(dict.fromkeys(notes))

    def markdown(self) -> str:
        blocks = []
        for table, rows in self._rows.items():
            explanation = textwrap.fill(table.explanation, width=100)
            blocks += [f"## {table.title}", explanation, _grid(rows), *self._notes[table]]
        return "\n\n".join(blocks)


def _columns(rows: list[Mapping[str, str]]) -> list[str]:
    """Every key that has a value somewhere, each placed before the keys that follow it in a row."""
    columns: list[str] = []
    for row in rows:
        position = len(columns)
        for key in reversed(list(row)):
            if key in columns:
                position = columns.index(key)
            else:
                columns.insert(position, key)
    return [key for key in columns if any(row.get(key) for row in rows)]


def _grid(rows: list[Mapping[str, str]]) -> str:
    columns = _columns(rows)
    lines = [columns, *([row.get(key, "") for key in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    return f"{_figure(seconds)} s" if seconds >= 1 else f"{_figure(seconds * 1e3)} ms"


def factor(ratio: float) -> str:
    return _figure(ratio) + TIMES


def megabytes(n_bytes: float) -> str:
    return f"{_figure(n_bytes / 1e6)} MB"


def verdict(met: bool) -> str:
    return "yes" if met else "NO"
