"""The account of a reading: what became of every column, and of each row that is no sample."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ensel._output.text import counted
from ensel._output.warnings import warn

# Each role, and what the account calls its columns.
USES = {
    "id": "ids",
    "target": "labels",
    "event": "events",
    "fold": "folds",
    "weight": "weights",
    "group": "groups",
    "model": "models' names",
    "level": "quantile levels",
    "repeat": "repeats",
}
PREDICTIONS = "predictions"
_NAMES_IN_A_WARNING = 30


class Entry(NamedTuple):
    """A column's use, or else why it has none."""

    text: str
    is_used: bool
    remedy: str | None = None  # If the user may have meant otherwise. It makes a warning.
    is_guess: bool = False  # Whether the user would not know of it without being told.

    def __str__(self) -> str:
        return self.text if self.is_used else f"left out, as {self.text}"


@dataclass
class Page:
    """One file's entries."""

    columns: dict[str, Entry] = field(default_factory=dict)
    notes: dict[str, str | None] = field(default_factory=dict)  # Facts, and their remedies.

    def use(self, names: Iterable[str], use: str) -> None:
        self.columns.update(dict.fromkeys(names, Entry(use, True)))

    def leave_out(self, names: Iterable[str], reason: str) -> None:
        self.columns.update(dict.fromkeys(names, Entry(reason, False)))

    def pass_over(self, names: Iterable[str], reason: str, remedy: str | None = None) -> None:
        """Leave columns out on ensel's own judgement."""
        self.columns.update(dict.fromkeys(names, Entry(reason, False, remedy, is_guess=True)))

    def note(self, fact: str, remedy: str | None = None) -> None:
        """Record what was done to the file's rows or cells. With a remedy, it is a warning."""
        self.notes[fact] = remedy


class Ledger:
    """Every file's page. What several files share is told once."""

    def __init__(self) -> None:
        self.pages: dict[str, Page] = defaultdict(Page)
        self.common = Page()  # For what holds of the files together.

    def uses(self) -> dict[str, dict[str, str]]:
        """Return each file's columns, with what became of them."""
        return {
            path: {name: str(entry) for name, entry in page.columns.items()}
            for path, page in self.pages.items()
        }

    def lines(self) -> list[str]:
        """Return the account, in a line for each use, reason and note."""
        entries = self._entries()
        rank = {use: i for i, use in enumerate([*USES.values(), PREDICTIONS])}
        ordered = sorted(entries, key=lambda entry: (not entry.is_used, rank.get(entry.text, 0)))
        lines = [self._line(entry, *entries[entry]) for entry in ordered]
        return lines + [text for text, _ in self._notes()]

    def quiet_guesses(self) -> list[str]:
        """Return the lines for columns that were passed over without a warning."""
        entries = self._entries().items()
        return [self._line(e, *found) for e, found in entries if e.is_guess and e.remedy is None]

    def warn(self) -> None:
        """Warn of each entry that the user may not have meant."""
        for entry, (names, paths) in self._entries().items():
            if entry.remedy is not None:
                listed = listing(names, _NAMES_IN_A_WARNING)
                subject = f"column {listed} is" if len(names) == 1 else f"columns {listed} are"
                warn(f"{_few(paths)}: {subject} {entry.text}, and so left out; {entry.remedy}")
        for text, remedy in self._notes():
            if remedy is not None:
                warn(f"{text}; {remedy}")

    def _line(self, entry: Entry, names: Collection[str], paths: Collection[str]) -> str:
        is_everywhere = entry.is_used or len(paths) == len(self.pages)
        return f"{entry}: {listing(names)}{'' if is_everywhere else f' in {_few(paths)}'}"

    def _entries(self) -> dict[Entry, tuple[dict[str, None], dict[str, None]]]:
        """Return the names of the columns and of the files that have each entry."""
        found: dict[Entry, tuple[dict[str, None], dict[str, None]]] = defaultdict(lambda: ({}, {}))
        for path, page in self.pages.items():
            for name, entry in page.columns.items():
                names, paths = found[entry]
                names[name] = paths[path] = None
        return found

    def _notes(self) -> list[tuple[str, str | None]]:
        paths = defaultdict(list)
        for path, page in self.pages.items():
            for note in page.notes.items():
                paths[note].append(path)
        own = [
            (fact if fact.startswith(f"{shared[0]}, row") else f"{_few(shared)}: {fact}", remedy)
            for (fact, remedy), shared in paths.items()
        ]
        return own + list(self.common.notes.items())


def listing(names: Iterable[Any], limit: int = 8) -> str:
    """Quote the first few names, for a message."""
    listed = list(names)
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(map(repr, listed[:limit])) + more


def _few(paths: Iterable[str]) -> str:
    first, *rest = paths
    if len(rest) > 2:
        return f"{first} and {counted(len(rest), 'more file')}"
    return ", ".join([first, *rest])
