"""Which models a file holds, and what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensel._output.warnings import warn
from ensel.io._cells import holds_numbers, label_key
from ensel.io._column_groups import Source, class_groups
from ensel.io._column_uses import enter_models
from ensel.io._facts import known_labels, possible_classes, without_gap_words
from ensel.io._ledger import listing
from ensel.io._names import Name, without_purpose
from ensel.io._places import first_true
from ensel.io._prediction_columns import (
    find_output_sources,
    find_sources,
    holds_classes,
    is_named_as_prediction,
)
from ensel.io._request import Request
from ensel.io._roles import Roles, matches
from ensel.io._sheet import Sheet
from ensel.io._shelf import Opened


@dataclass
class Finder:
    request: Request
    labelled: Opened | None  # The file that the labels were first found in.
    is_alone: bool  # Whether there is only one file of predictions.
    first: Opened  # Of those files.

    def __post_init__(self) -> None:
        self.has_class_columns = False  # In any file so far.
        targets = () if self.labelled is None else self.labelled.roles["target"]
        self.outputs = list(targets) if len(targets) > 1 else self.request.outputs
        self._known = None
        if self.labelled is not None:
            self._known = known_labels(self.labelled.sheet, targets[0])
        self.classes = self.request.classes or self._likely_classes()

    def sources_in(self, file: Name, sheet: Sheet, roles: Roles) -> tuple[list[Source], Roles]:
        """Find a file's models. In a submission, the prediction has the label's name."""
        labels = roles["target"]
        if is_under_label := self._predicts_under_label(sheet, roles):
            roles = Roles(roles.having("target", ()).names, (*labels, *roles.others))
            wanted = [n for n in roles.others if matches(n, self.request.wishes.prediction)]
            sources = self._sources(
                sheet, roles, roles.others if self.outputs else wanted or labels
            )
        else:
            sources = self._sources(sheet, roles, roles.others)
            may_be_label = not self.request.needs_labels or self._is_misnamed(sheet, labels)
            if labels and not sources and may_be_label:
                sources, roles = self._sources(sheet, roles, labels), roles.having("target", ())
            elif labels and len(sources) == 1:
                self._question(file, sheet, sources[0], labels[0])
        if not sources and not roles["target"]:
            raise ValueError(
                f"{sheet.path}: none of {listing(sheet.columns)} holds predictions; they must be "
                "numbers, and --prediction names their column"
            )
        if not sources and not self.is_alone:
            warn(
                f"{sheet.path} holds no model, since only numbers are predictions and "
                f"{listing(labels)} is taken for the labels; name a column with --prediction, or "
                "give the labels' own file with --labels"
            )
        is_evident = bool(sources) and all(
            len(source.columns) > 1 or is_named_as_prediction(source.label) for source in sources
        )
        is_open = not is_under_label and (self._may_be_wide(roles) or not is_evident)
        enter_models(sheet, roles, sources, self.request, classes=self.classes, is_open=is_open)
        return sources, roles

    def is_wide(self, sheet: Sheet, roles: Roles, sources: list[Source]) -> bool:
        """Tell whether models are named by their columns, even if --prediction picks only one."""
        is_picked = self.request.wishes.prediction and self.request.members is None
        if len(sources) != 1 or not is_picked or not self._may_be_wide(roles):
            return len(sources) > 1
        rest = [name for name in roles.others if name not in sources[0].columns]
        is_named = bool(without_purpose(sources[0].label))
        is_label = matches(sources[0].label, self.request.wishes.target)
        return is_named and not is_label and any(holds_numbers(sheet.columns[n]) for n in rest)

    def names(self, file: Name, key: str, source: Source, is_wide: bool) -> list[Name]:
        """Return the model's name, unless it is not wanted."""
        column = without_purpose(source.label) or source.label
        own = ":".join(filter(None, [key, column if is_wide else ""]))
        full = f"{file.short}:{own}"
        aliases = tuple(f"{alias}:{own}" for alias in (file.long, *file.aliases))
        if (members := self.request.members) is None:
            is_shared = key and not self.is_alone and not file.answers_to(own)
            return [Name(full if is_shared else own, full) if own else file]
        # The file may have lost the other models' columns since the selection.
        forms = [Name(own, full, aliases)] if own else [file, Name(column, full + column)]
        return [name for name in forms if any(map(name.answers_to, members))][:1]

    def _likely_classes(self) -> list[Any]:
        """Return the labels' classes. "NA" is one only if the predictions need it to be."""
        request, (sheet, roles) = self.request, self.first
        if self._known is None or self.outputs or request.quantiles or roles["level"]:
            return []
        if request.wishes.event:
            return []
        classes = possible_classes(self._known)
        real = without_gap_words(classes)
        if len(real) in (0, 1, len(classes)):
            return classes
        numeric = [name for name in roles.others if holds_numbers(sheet.columns[name])]
        return classes if class_groups(sheet, numeric, classes) else real

    def _may_be_wide(self, roles: Roles) -> bool:
        return self.is_alone and not roles["model"]

    def _predicts_under_label(self, sheet: Sheet, roles: Roles) -> bool:
        """Tell whether the label's own name is on the predictions, whatever else the file has."""
        request, labels = self.request, roles["target"]
        if not labels or (request.needs_labels and request.labels_path is None):
            return False
        if not request.needs_labels and request.outputs:
            return True
        wanted = request.wishes.prediction
        has_rival = any(matches(name, wanted) for name in roles.others)
        if labels[0].casefold() in map(str.casefold, wanted):
            return not has_rival or self._is_misnamed(sheet, labels)
        if has_rival or self.labelled is None or sheet.path == self.labelled.sheet.path:
            return False
        # What the labels' file has too is a feature or another label, and not this one's model.
        rest = [name for name in roles.others if holds_numbers(sheet.columns[name])]
        are_shared = all(name in self.labelled.sheet.columns for name in rest)
        if not rest or not are_shared or any(map(is_named_as_prediction, rest)):
            return False
        return self._is_misnamed(sheet, labels)

    def _question(self, file: Name, sheet: Sheet, source: Source, label: str) -> None:
        """Speak up if a column was taken only for want of another, since the label's would do."""
        name, request = source.label, self.request
        if len(source.columns) > 1 or matches(name, request.wishes.prediction):
            return
        is_known = name.casefold() in map(str.casefold, [file.short, *(request.members or ())])
        is_named = is_known or is_named_as_prediction(name) or name.casefold() == "value"
        if (is_named and not self.classes) or not self._is_misnamed(sheet, [label]):
            return
        doubt = f"{sheet.path}: {name!r} or {label!r} could be the prediction"
        values = source.read(sheet)
        if not (values > np.floor(values)).any():
            raise ValueError(f"{doubt}; name it with --prediction")
        if not is_named:
            warn(f"{doubt}; {name!r} is taken, unless --prediction says otherwise")

    def _is_misnamed(self, sheet: Sheet, labels: Sequence[str]) -> bool:
        """Tell whether columns with the labels' names hold numbers that are not labels."""
        if not labels or not holds_numbers(sheet.columns[labels[0]]):
            return False
        if not self.request.needs_labels:
            return not holds_classes(sheet, labels[0], self.classes or (0, 1))
        if self.request.labels_path in (None, sheet.path) or self._known is None:
            return False
        found = known_labels(sheet, labels[0])
        if self._known.dtype.kind == "O" or found.dtype.kind == "O":
            return True
        with np.errstate(over="ignore"):  # Labels may have been saved as float32.
            is_known = np.isin(found.astype(np.float32), self._known.astype(np.float32))
        are_measured = self._known.dtype.kind == "f"  # Then a few may differ, as slips.
        return bool(is_known.mean() <= 0.5 if are_measured else not is_known.all())

    def _sources(self, sheet: Sheet, roles: Roles, free: Sequence[str]) -> list[Source]:
        request = self.request
        outputs = self.outputs or ([] if roles["level"] else request.quantiles)
        if len(outputs) > 1:
            return find_output_sources(sheet, free, request.wishes.prediction, outputs)
        sources = find_sources(
            sheet,
            free,
            request.wishes.prediction,
            self.classes,
            may_be_wide=self._may_be_wide(roles),
            members={member.casefold() for member in request.members or ()},
        )
        is_grouped = any(len(source.columns) > 1 for source in sources)
        self.has_class_columns |= is_grouped
        are_certain = request.classes is not None or isinstance(next(iter(self.classes), 0), str)
        needs_group = len(self.classes) > 2 and are_certain and not request.are_classes_ordered
        if needs_group and sources and not is_grouped:
            raise ValueError(
                f"{sheet.path}: {listing(free)} are not one probability for each of the classes "
                f"{listing(self.classes)}{self._rarest_label()}; name the columns for them, or "
                "check --target and --classes"
            )
        return sources

    def _rarest_label(self) -> str:
        """Point to where a slip in the labels would be."""
        if self.labelled is None or self.request.classes is not None:
            return ""
        sheet, roles = self.labelled
        cells = sheet.columns[roles["target"][0]]
        counts = cells.drop_nulls().alias("label").value_counts().sort("count", "label").rows()
        spellings = [label_key(label) for label, _ in counts]
        label, count = next((c for c in counts if spellings.count(label_key(c[0])) > 1), counts[0])
        place = sheet.places[first_true(cells.eq_missing(label))]
        return f" (the label {label!r} is in {count:,} of {len(cells):,} rows, first in {place})"
