"""Which models a file holds, and what they are called."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._output.warnings import warn
from ensel.io._cells import holds_numbers, read_labels
from ensel.io._names import Name, without_purpose
from ensel.io._prediction_columns import Source, find_sources, holds_classes, is_named_as_prediction
from ensel.io._roles import Roles, Wishes, matches
from ensel.io._table import Table, listing


@dataclass(kw_only=True)
class Finder:
    wishes: Wishes
    members: list[str] | None
    is_alone: bool  # Whether there is only one file of predictions.
    needs_labels: bool
    known_labels: NDArray[Any] | None  # From a file that was given for them.
    classes: list[Any]
    classes_were_given: bool
    has_class_columns: bool = False  # In any file so far.

    def sources_in(self, file: Name, table: Table, roles: Roles) -> tuple[list[Source], Roles]:
        """Find a file's models. In a submission, the prediction has the label's name."""
        sources = self._sources(table, roles, roles.others)
        label = roles.target
        if label and not sources and (not self.needs_labels or self._is_misnamed(table, label)):
            sources = self._sources(table, roles, [label])
            roles = roles._replace(target=None)
        elif label and len(sources) == 1:
            self._question(file, table, sources[0], label)
        if not sources and roles.target is None:
            raise ValueError(
                f"{table.path}: none of {listing(table.columns)} holds predictions; they must be "
                "numbers, and --prediction names their column"
            )
        if not sources and not self.is_alone:
            warn(
                f"{table.path} holds no model, since only numbers are predictions and {label!r} is "
                "taken for the labels; name a column with --prediction, or give the labels' own "
                "file with --labels"
            )
        return sources, roles

    def is_wide(self, table: Table, roles: Roles, sources: list[Source]) -> bool:
        """Tell whether models are named by their columns, even if --prediction picks only one."""
        is_picked = self.wishes.prediction and self.is_alone and self.members is None
        if len(sources) != 1 or not is_picked or roles.model:
            return len(sources) > 1
        rest = [name for name in roles.others if name not in sources[0].columns]
        is_named = bool(without_purpose(sources[0].label))
        return is_named and any(holds_numbers(table.columns[name]) for name in rest)

    def names(self, file: Name, key: str, source: Source, is_wide: bool) -> list[Name]:
        """Return the model's name, unless it is not wanted."""
        column = without_purpose(source.label) or source.label
        own = ":".join(filter(None, [key, column if is_wide else ""]))
        full = f"{file.short}:{own}"
        if self.members is None:
            is_shared = key and not self.is_alone and not file.answers_to(own)
            return [Name(full if is_shared else own, full) if own else file]
        # The file may have lost the other models' columns since the selection.
        forms = [Name(own, full)] if own else [file, Name(column, full + column)]
        return [name for name in forms if any(map(name.answers_to, self.members))][:1]

    def _question(self, file: Name, table: Table, source: Source, label: str) -> None:
        """Speak up if a column was taken only for want of another, since the label's would do."""
        name = source.label
        if len(source.columns) > 1 or matches(name, self.wishes.prediction):
            return
        is_known = name.casefold() in map(str.casefold, [file.short, *(self.members or ())])
        is_named = is_known or is_named_as_prediction(name)
        if (is_named and not self.classes) or not self._is_misnamed(table, label):
            return
        doubt = f"{table.path}: {name!r} or {label!r} could be the prediction"
        values = source.read(table)
        if (values == np.floor(values)).all():
            raise ValueError(f"{doubt}; name it with --prediction")
        if not is_named:
            warn(f"{doubt}; {name!r} is taken, unless --prediction says otherwise")

    def _is_misnamed(self, table: Table, name: str) -> bool:
        """Tell whether a column with the label's name holds numbers that are not labels."""
        if not holds_numbers(table.columns[name]):
            return False
        if not self.needs_labels:
            return not holds_classes(table, name, self.classes or (0, 1))
        known = self.known_labels
        return known is not None and (
            known.dtype.kind == "O" or not np.isin(read_labels(table, name), known).all()
        )

    def _sources(self, table: Table, roles: Roles, free: list[str]) -> list[Source]:
        sources = find_sources(
            table,
            free,
            self.wishes.prediction,
            self.classes,
            may_be_wide=self.is_alone and roles.model is None,
            members={member.casefold() for member in self.members or ()},
        )
        is_grouped = any(len(source.columns) > 1 for source in sources)
        self.has_class_columns |= is_grouped
        are_certain = self.classes_were_given or isinstance(next(iter(self.classes), 0), str)
        if len(self.classes) > 2 and sources and not is_grouped and are_certain:
            raise ValueError(
                f"{table.path}: {listing(free)} are not one probability for each of the classes "
                f"{listing(self.classes)}; name the columns for them, or check --target and "
                "--classes"
            )
        return sources
