"""Sets of columns that are one model's: one for each class, target or quantile."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ensel._inputs.arguments import Floats
from ensel.io._cells import label_key, read_numbers_and_gaps
from ensel.io._places import Positions
from ensel.io._sheet import Sheet

BAD_CELL_REMEDY = "repair that cell, or leave the column out with --ignore"
_PUNCTUATION = "_-.:= ()[]"
_SUM_TOLERANCE = 0.03  # Probabilities may have been rounded to two places.
_ROUNDING = 1e-3
_SPARE_CHARACTERS = 6  # That a name may spend on a key: "False" for 0, or "1.00)" for 1.
_SAMPLE_ROWS = 200


class Source(NamedTuple):
    """The columns of one model: one, or one for each class, target or quantile in order."""

    label: str
    columns: list[str]
    is_negative_class: bool = False
    are_classes: bool = False

    def read(self, sheet: Sheet) -> Floats:
        """Return the predictions, with NaN for gaps. Of two classes, only the positive one's."""
        columns = [read_numbers_and_gaps(sheet, name, BAD_CELL_REMEDY) for name in self.columns]
        if len(columns) > (2 if self.are_classes else 1):
            return np.column_stack(columns)
        return 1 - columns[0] if self.is_negative_class else columns[-1]


def named_groups(names: Sequence[str], endings: Sequence[Any]) -> Iterator[Source]:
    """Yield the sets of columns whose names differ just by these endings, or beginnings."""
    keys = [column_key(ending) for ending in endings]
    known, longest = set(keys), max(map(len, keys)) + _SPARE_CHARACTERS
    groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name in names:
        for cut in range(len(name) + 1):
            start, end = name[:cut], name[cut:]
            if len(end) <= longest and (key := column_key(end)) in known:
                groups[start.casefold(), ""].setdefault(key, name)
            if end and cut <= longest and (key := column_key(start)) in known:
                groups["", end.casefold()].setdefault(key, name)
    found: dict[frozenset[str], Source] = {}
    for (start, end), group in groups.items():
        if len(set(group.values())) == len(keys):
            columns = [group[key] for key in keys]
            shared = columns[0][: len(start)] if start else columns[0][-len(end) :]
            label = shared.strip(_PUNCTUATION) if start or end else ""
            found.setdefault(frozenset(columns), Source(label, columns))
    place = {name: i for i, name in enumerate(names)}
    yield from sorted(found.values(), key=lambda source: place[source.columns[0]])


def class_groups(sheet: Sheet, names: Sequence[str], classes: Sequence[Any]) -> list[Source]:
    """Find sets of columns that are named for the classes, or else numbered, and sum to 1."""
    count = len(classes)
    if not 2 <= count <= len(names):
        return []
    for labels in (classes, range(count), range(1, count + 1)):
        # Words for three classes are proof enough, and one-against-the-rest need not sum to 1.
        is_telling = count > 2 and not any(column_key(label).isdigit() for label in labels)
        groups = [source._replace(are_classes=True) for source in named_groups(names, labels)]
        if groups := [group for group in groups if is_telling or _sums_to_one(sheet, group)]:
            return groups
    return []


def check_no_class_is_left(sheet: Sheet, group: Source, others: Sequence[Source]) -> None:
    """Refuse class columns that need another to sum to 1: that of a class which no label has."""
    rows, totals = _predicted_sample(sheet, group)
    missing = 1 - totals
    for other in others if len(missing) and np.mean(missing) > _ROUNDING else ():
        try:
            rest = missing - other.read(sheet.only(other.columns).take(rows))
        except ValueError:  # Not a column of probabilities.
            continue
        if np.mean(np.abs(rest)) < np.mean(missing) / 4:
            raise ValueError(
                f"{sheet.path}: {other.label!r} seems to be for a class that no label has; give "
                "all the classes with --classes, or leave the column out with --ignore"
            )


def _sums_to_one(sheet: Sheet, group: Source) -> bool:
    _, totals = _predicted_sample(sheet, group)
    return len(totals) > 0 and bool(np.quantile(np.abs(totals - 1), 0.9) <= _SUM_TOLERANCE)


def _predicted_sample(sheet: Sheet, group: Source) -> tuple[Positions, Floats]:
    """Return some rows that the group has predicted, and its sum in each."""
    rows = np.arange(0, len(sheet), len(sheet) // _SAMPLE_ROWS + 1)
    sample = sheet.only(group.columns).take(rows)
    totals = np.sum([read_numbers_and_gaps(sample, n, BAD_CELL_REMEDY) for n in group.columns], 0)
    is_predicted = np.nan_to_num(totals) != 0
    return rows[is_predicted], totals[is_predicted]


@functools.lru_cache(maxsize=4096, typed=True)
def column_key(label: Any) -> str:
    """Spell a class as tools do in a column's name, where "very low" may be "very_low"."""
    return re.sub(r"(?<=.)[ _.-]", "_", label_key(str(label).rstrip(")]")))
