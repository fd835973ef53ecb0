"""Which of a sheet's columns hold predictions."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ensel._output.warnings import warn
from ensel.io._cells import first_values, holds_dressed_numbers, holds_numbers, label_key
from ensel.io._column_groups import (
    Source,
    check_no_class_is_left,
    class_groups,
    column_key,
    named_groups,
)
from ensel.io._ledger import listing
from ensel.io._names import without_purpose
from ensel.io._roles import matches
from ensel.io._sheet import Sheet

HARD_LABEL = re.compile(r"\.?pred(icted|iction)?[_ .](class|label)", re.IGNORECASE)
_HINT = re.compile(r"pred|oof|prob|score|^y_?hat$|^p$", re.IGNORECASE)
_PLAIN = re.compile(r"\.?(y_|oof_)?(pred(iction|icted)?|oof|prob(a|ability)?)s?", re.IGNORECASE)
_SPREAD = re.compile(r"[_ .](std|sd|var|variance|err|error|lower|upper)$", re.IGNORECASE)


def find_sources(
    sheet: Sheet,
    free: Sequence[str],
    wanted: Sequence[str],
    classes: Sequence[Any],
    *,
    may_be_wide: bool,
    members: Collection[str],
) -> list[Source]:
    """Return the models among the ``free`` columns, in the sheet's order."""
    names = [name for name in free if matches(name, wanted)]
    is_chosen = bool(names)
    names = names or _candidates(sheet, free, may_be_wide, takes_money=len(classes) != 2)
    sources = class_groups(sheet, names, classes)
    grouped = {name for source in sources for name in source.columns}
    alone = [Source(name, [name]) for name in names if name not in grouped]
    for source in sources if alone else ():
        check_no_class_is_left(sheet, source, alone)
    if sources and (len(classes) > 2 or not (is_chosen or may_be_wide)):
        return sources
    if len(sources) == 1 and not is_chosen and not without_purpose(sources[0].label):
        return sources
    place = {name: i for i, name in enumerate(names)}
    sources = sorted(sources + alone, key=lambda source: place[source.columns[0]])

    if len(sources) > 1 and not is_chosen:
        hinted = [source for source in sources if is_named_as_prediction(source.label)]
        if any(without_purpose(source.label).casefold() in members for source in sources):
            return sources
        if len(hinted) == 1 and (not may_be_wide or _PLAIN.fullmatch(hinted[0].label)):
            if classes and holds_classes(sheet, hinted[0].columns[0], classes):
                raise _ambiguous(sheet, names)
            sources = hinted
        elif not may_be_wide or wanted:
            raise _ambiguous(sheet, names)
    if len(sources) == 1 and len(classes) == 2:
        _warn_of_confidences(sheet, sources[0])
        return [sources[0]._replace(is_negative_class=_names_class(sources[0], classes[0]))]
    return sources


def find_output_sources(
    sheet: Sheet, free: Sequence[str], wanted: Sequence[str], outputs: Sequence[Any]
) -> list[Source]:
    """Return the models that have a column for each of several targets, or quantile levels."""
    chosen = [name for pattern in wanted for name in free if matches(name, [pattern])]
    names = list(dict.fromkeys(chosen)) or _candidates(sheet, free, True, takes_money=True)
    count = len(outputs)
    spellings = [outputs, range(count), range(1, count + 1)]
    if isinstance(outputs[0], float):
        spellings.insert(1, [f"{100 * level:g}" for level in outputs])
    for endings in spellings:
        if sources := list(named_groups(names, endings)):
            # Beside any others, columns with just the targets' names hold the true values.
            return [source for source in sources if source.label] or sources
    if len(names) == len(wanted) == len(chosen) == count:
        return [Source("", names)]
    if not names:
        return []
    raise ValueError(
        f"{sheet.path}: {listing(names)} are not one prediction for each of {listing(outputs)}; "
        f"name the columns for them, as 'pred_{outputs[0]}', or give a --prediction for each, "
        "in order"
    )


def is_named_as_prediction(name: str) -> bool:
    return bool(_HINT.search(name)) and not (HARD_LABEL.fullmatch(name) or _SPREAD.search(name))


def holds_classes(sheet: Sheet, name: str, classes: Sequence[Any]) -> bool:
    """Tell whether a column starts with nothing but these classes."""
    found = first_values(sheet.columns[name]).unique()
    return len(found) > 0 and set(map(label_key, found)) <= set(map(label_key, classes))


def _candidates(
    sheet: Sheet, free: Sequence[str], may_be_wide: bool, *, takes_money: bool
) -> list[str]:
    """Return the columns of numbers. If one is sought, a price or a rate comes last."""
    plain = {name for name in free if holds_numbers(sheet.columns[name]) or _is_spoilt(sheet, name)}
    names = [
        name
        for name in free
        if name in plain
        or (
            (may_be_wide or not plain or is_named_as_prediction(name))
            and holds_dressed_numbers(sheet.columns[name], takes_money)
        )
    ]
    return [name for name in names if not HARD_LABEL.fullmatch(name)] or names


def _ambiguous(sheet: Sheet, names: Sequence[str]) -> ValueError:
    return ValueError(
        f"{sheet.path}: any of {listing(names)} could be the prediction; name it with "
        "--prediction (a pattern such as '*' takes each as a model), or, if they are "
        "the probabilities of classes, give those in order with --classes"
    )


def _warn_of_confidences(sheet: Sheet, source: Source) -> None:
    """Some tools write the predicted class, and beside it that class's probability."""
    for name in filter(HARD_LABEL.fullmatch, sheet.columns):
        if sheet.columns[name].n_unique() == 2 and not np.any(source.read(sheet) < 0.5):
            warn(
                f"{sheet.path}: {source.label!r} is never below 0.5, so it may be the probability "
                f"of the class in {name!r}; it is taken as that of the positive class"
            )


def _is_spoilt(sheet: Sheet, name: str) -> bool:
    """Tell whether a column without numbers should have them, so that it is not passed over."""
    first = sheet.columns[name][0]
    is_hinted_and_empty = first is None and _HINT.search(name) is not None
    return is_hinted_and_empty or str(first).lower() == "nan" or bool(_PLAIN.fullmatch(name))


def _names_class(source: Source, label: Any) -> bool:
    """Tell whether a lone column is named for a class. "pred_0" may just be the first model."""
    start = r"\.?pred|prob|proba|p" if isinstance(label, str) else "prob|proba"
    named = re.fullmatch(rf"(?:{start}|probability)[_ .(]+(.+)", source.label, re.IGNORECASE)
    is_lone = len(source.columns) == 1
    return is_lone and named is not None and column_key(named[1]) == column_key(label)
