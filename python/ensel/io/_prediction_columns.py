"""Which columns hold predictions, and which of those are one model's class probabilities."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ensel._inputs.arguments import Floats
from ensel._output.warnings import warn
from ensel.io._cells import holds_numbers, label_key, read_numbers
from ensel.io._names import without_purpose
from ensel.io._roles import matches
from ensel.io._table import Table, listing

_HINT = re.compile(r"pred|oof|prob|score|^y_?hat$|^p$", re.IGNORECASE)
_PLAIN = re.compile(r"\.?(y_|oof_)?(pred(iction|icted)?|oof|prob(a|ability)?)s?", re.IGNORECASE)
_HARD_LABEL = re.compile(r"\.?pred(icted|iction)?[_ .](class|label)", re.IGNORECASE)
_SPREAD = re.compile(r"[_ .](std|sd|var|variance|err|error|lower|upper)$", re.IGNORECASE)
_PUNCTUATION = "_-.:= ()[]"
_SUM_TOLERANCE = 0.03  # Probabilities may have been rounded to two places.
_ROUNDING = 1e-3
_SAMPLE_ROWS = 200
_REMEDY = "repair that cell, or leave the column out with --ignore"


class Source(NamedTuple):
    """The columns of one model: one, or one for each class in order."""

    label: str
    columns: list[str]
    is_negative_class: bool = False

    def read(self, table: Table) -> Floats:
        """Return the predictions. Of two classes, only the positive one's are kept."""
        columns = [read_numbers(table, name, _REMEDY) for name in self.columns]
        if len(columns) > 2:
            return np.column_stack(columns)
        return 1 - columns[0] if self.is_negative_class else columns[-1]


def find_sources(
    table: Table,
    free: Sequence[str],
    wanted: Sequence[str],
    classes: Sequence[Any],
    *,
    may_be_wide: bool,
    members: Collection[str],
) -> list[Source]:
    """Return the models among the ``free`` columns, in the table's order."""
    names = [name for name in free if matches(name, wanted)]
    is_chosen = bool(names)
    if not is_chosen:
        names = [n for n in free if holds_numbers(table.columns[n]) or _is_spoilt(table, n)]
        names = [name for name in names if not _HARD_LABEL.fullmatch(name)] or names
        for name in free if may_be_wide and not members else ():
            if name not in names and table.columns[name].null_count() == len(table):
                warn(f"{table.path}: column {name!r} is empty, so it is no model; see --ignore")
    sources = _class_groups(table, names, classes)
    grouped = {name for source in sources for name in source.columns}
    alone = [Source(name, [name]) for name in names if name not in grouped]
    if sources and alone:
        sample = _first_rows(table)
        for source in sources:
            _check_no_class_is_left(sample, source, alone)
    if sources and (len(classes) > 2 or not (is_chosen or may_be_wide)):
        return sources
    if len(sources) == 1 and not is_chosen and not without_purpose(sources[0].label):
        return sources
    sources = sorted(sources + alone, key=lambda source: names.index(source.columns[0]))

    if len(sources) > 1 and not is_chosen:
        hinted = [source for source in sources if is_named_as_prediction(source.label)]
        if any(without_purpose(source.label).casefold() in members for source in sources):
            return sources
        if len(hinted) == 1 and (not may_be_wide or _PLAIN.fullmatch(hinted[0].label)):
            if classes and holds_classes(table, hinted[0].columns[0], classes):
                raise _ambiguous(table, names)
            sources = hinted
        elif not may_be_wide or wanted:
            raise _ambiguous(table, names)
    if len(sources) == 1 and len(classes) == 2:
        _warn_of_confidences(table, sources[0])
        return [sources[0]._replace(is_negative_class=_names_class(sources[0], classes[0]))]
    return sources


def is_named_as_prediction(name: str) -> bool:
    return bool(_HINT.search(name)) and not (_HARD_LABEL.fullmatch(name) or _SPREAD.search(name))


def holds_classes(table: Table, name: str, classes: Sequence[Any]) -> bool:
    """Tell whether a column starts with nothing but these classes."""
    found = table.columns[name].head(_SAMPLE_ROWS).drop_nulls().unique()
    return len(found) > 0 and set(map(label_key, found)) <= set(map(label_key, classes))


def _ambiguous(table: Table, names: Sequence[str]) -> ValueError:
    return ValueError(
        f"{table.path}: any of {listing(names)} could be the prediction; name it with "
        "--prediction (a pattern such as '*' takes each as a model), or, if they are "
        "the probabilities of classes, give those in order with --classes"
    )


def _warn_of_confidences(table: Table, source: Source) -> None:
    """Some tools write the predicted class, and beside it that class's probability."""
    for name in filter(_HARD_LABEL.fullmatch, table.columns):
        if table.columns[name].n_unique() == 2 and source.read(table).min() >= 0.5:
            warn(
                f"{table.path}: {source.label!r} is never below 0.5, so it may be the probability "
                f"of the class in {name!r}; it is taken as that of the positive class"
            )


def _first_rows(table: Table) -> Table:
    return table.take(np.arange(min(len(table), _SAMPLE_ROWS)))


def _check_no_class_is_left(sample: Table, group: Source, others: Sequence[Source]) -> None:
    """Refuse class columns that need another to sum to 1: that of a class which no label has."""
    missing = 1 - sum(read_numbers(sample, name, _REMEDY) for name in group.columns)
    for other in others if np.mean(missing) > _ROUNDING else ():
        try:
            rest = missing - other.read(sample)
        except ValueError:  # Not a column of probabilities.
            continue
        if np.mean(np.abs(rest)) < np.mean(missing) / 4:
            raise ValueError(
                f"{sample.path}: {other.label!r} seems to be for a class that no label has; give "
                "all the classes with --classes, or leave the column out with --ignore"
            )


def _is_spoilt(table: Table, name: str) -> bool:
    """Tell whether a column without numbers should have them, so that it is not passed over."""
    first = table.columns[name][0]
    is_hinted_and_empty = first is None and _HINT.search(name) is not None
    return is_hinted_and_empty or str(first).lower() == "nan" or bool(_PLAIN.fullmatch(name))


def _names_class(source: Source, label: Any) -> bool:
    """Tell whether a lone column is named for a class. "pred_0" may just be the first model."""
    start = r"\.?pred|prob|proba|p" if isinstance(label, str) else "prob|proba"
    named = re.fullmatch(rf"(?:{start}|probability)[_ .(]+(.+)", source.label, re.IGNORECASE)
    is_lone = len(source.columns) == 1
    return is_lone and named is not None and _column_key(named[1]) == _column_key(label)


def _class_groups(table: Table, names: Sequence[str], classes: Sequence[Any]) -> list[Source]:
    """Find sets of columns that are named for the classes, or else numbered, and sum to 1."""
    if not 2 <= len(classes) <= len(names):
        return []
    sample = _first_rows(table)
    count = len(classes)
    for labels in (classes, range(count), range(1, count + 1)):
        keys = [_column_key(label) for label in labels]
        known = set(keys)
        # Words for three classes are proof enough, and one-against-the-rest need not sum to 1.
        is_telling = count > 2 and not any(key.isdigit() for key in keys)
        groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for name in names:
            for cut in range(len(name) + 1):
                start, end = name[:cut], name[cut:]
                if (key := _column_key(end)) in known:
                    groups[start.casefold(), ""].setdefault(key, name)
                if end and (key := _column_key(start)) in known:
                    groups["", end.casefold()].setdefault(key, name)
        found: dict[frozenset[str], Source] = {}
        for (start, end), group in groups.items():
            if len(set(group.values())) == count:
                columns = [group[key] for key in keys]
                total = sum(read_numbers(sample, name, _REMEDY) for name in columns)
                if is_telling or np.quantile(np.abs(total - 1), 0.9) <= _SUM_TOLERANCE:
                    shared = columns[0][: len(start)] if start else columns[0][-len(end) :]
                    label = shared.strip(_PUNCTUATION) if start or end else ""
                    found.setdefault(frozenset(columns), Source(label, columns))
        if found:
            return sorted(found.values(), key=lambda source: names.index(source.columns[0]))
    return []


def _column_key(label: Any) -> str:
    """Spell a class as tools do in a column's name, where "very low" may be "very_low"."""
    return re.sub(r"(?<=.)[ _.-]", "_", label_key(str(label).rstrip(")]")))
