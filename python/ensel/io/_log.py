"""The account of a reading: what became of every column, and of each row that is no sample."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ensel._output.diagnostics import File, InputError, Part, Remedy
from ensel._output.text import counted
from ensel._output.warnings import warn
from ensel.io._options import Role

# What the account calls the columns of each role, in the order of its lines.
USES = {
    Role.ID: "ids",
    Role.TARGET: "labels",
    Role.EVENT: "events",
    Role.FOLD: "folds",
    Role.WEIGHT: "weights",
    Role.GROUP: "groups",
    Role.MODEL: "models' names",
    Role.LEVEL: "quantile levels",
    Role.REPEAT: "repeats",
}
PREDICTIONS, _LEFT_OUT = "predictions", "left out, as "
_NAMES_IN_A_WARNING = 30
_REMEDIES = {
    "fill": Remedy("on_invalid", "fill"),
    "no_folds": Remedy("fold", False),
    "real": Remedy("zeros", "real"),
    "named": Remedy("files", {"NAME": "FILE"}),
    "index": Remedy("id", ""),
}


def advice(fix: str, **remedies: Remedy) -> tuple[Part, ...]:
    """Fill in a template of ours, in which ``{id}`` and ``{decimal=,}`` stand for arguments."""
    parts: list[Part] = []
    for words, name, value in re.findall(r"([^{]+)|\{(\w+)(=.*?)?\}", fix):
        plain = Remedy(name, value[1:] if value else None)
        parts.append(words or remedies.get(name) or _REMEDIES.get(name, plain))
    return tuple(parts)


def refusal(*fact: Part, fix: str, **remedies: Remedy) -> InputError:
    """Return the error that tells a fact and its fix. The user's text belongs in the fact."""
    return InputError(*fact, "; ", *advice(fix, **remedies))


class _Use(NamedTuple):
    """What became of a column."""

    text: str
    guess: str = ""  # Why it was left out, if the user would not know of it without being told.
    fix: str = ""  # If the user may have meant otherwise. It makes a warning.


@dataclass
class FileLog:
    columns: dict[str, _Use] = field(default_factory=dict)
    notes: dict[str, tuple[Part, ...]] = field(default_factory=dict)  # Facts, and their fixes.

    def use(self, names: Iterable[str], use: str) -> None:
        self.columns.update(dict.fromkeys(names, _Use(use)))

    def leave_out(self, names: Iterable[str], reason: str) -> None:
        self.use(names, _LEFT_OUT + reason)

    def pass_over(self, names: Iterable[str], reason: str, fix: str = "") -> None:
        """Leave columns out on ensel's own judgement. With a fix, it is a warning."""
        self.columns.update(dict.fromkeys(names, _Use(_LEFT_OUT + reason, reason, fix)))

    def note(self, fact: str, fix: str = "", **remedies: Remedy) -> None:
        """Record what was done to the rows or cells. With a fix, it is a warning."""
        self.notes[fact] = advice(fix, **remedies)


class ReadLog:
    """Every file's log. What several files share is told once."""

    def __init__(self) -> None:
        self.files: dict[str, FileLog] = defaultdict(FileLog)
        self.common = FileLog()  # For what holds of the files together.
        self.code_pages: dict[str, str] = {}  # Those of the files that are not Unicode.
        self.settings: dict[str, Any] = {}  # What was found out that test files may not show.
        self.choices: list[str] = []  # The notes that a script is told of too.

    def report(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Warn of doubts, and return the account's lines, and those for guesses not warned of."""
        names: dict[_Use, dict[str, None]] = defaultdict(dict)
        paths: dict[_Use, dict[str, None]] = defaultdict(dict)
        noted = defaultdict(list)
        for path, log in self.files.items():
            for name, use in log.columns.items():
                names[use][name] = paths[use][path] = None
            for fact in log.notes:
                noted[fact].append(path)

        rank = {text: i for i, text in enumerate([*USES.values(), PREDICTIONS])}
        lines, quiet = [], list(self.choices)
        for use in sorted(names, key=lambda use: (_LEFT_OUT in use.text, rank.get(use.text, 0))):
            is_everywhere = _LEFT_OUT not in use.text or len(paths[use]) == len(self.files)
            where = "" if is_everywhere else " in " + "".join(map(str, _few(paths[use])))
            lines.append(f"{use.text}: {listing(names[use])}{where}")
            if use.fix:
                shown = listing(names[use], _NAMES_IN_A_WARNING)
                subject = f"column {shown} is" if len(names[use]) == 1 else f"columns {shown} are"
                fact = f": {subject} {use.guess}, and so left out; "
                warn(*_few(paths[use]), fact, *advice(use.fix))
            elif use.guess:
                quiet.append(lines[-1])
        notes = [
            ((*_few(p), f": {fact}"), self.files[p[0]].notes[fact]) for fact, p in noted.items()
        ]
        for told, fix in notes + [((fact,), own) for fact, own in self.common.notes.items()]:
            lines.append("".join(map(str, told)))
            if fix:
                warn(*told, "; ", *fix)
        return tuple(lines), tuple(quiet)


def listing(names: Iterable[Any], limit: int = 8) -> str:
    """Quote the first few names, for a message."""
    shown = list(names)
    more = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(map(repr, shown[:limit])) + more


def _few(paths: Collection[str]) -> tuple[Part, str]:
    first, *rest = paths
    more = f" and {counted(len(rest), 'more file')}"
    return File(first), more if len(rest) > 2 else "".join(f", {path}" for path in rest)
