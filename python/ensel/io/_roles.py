"""Which of a table's columns is the id, the label, the fold, the weight and the model."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ensel.io._table import Table, listing

_USUAL = {
    "id": ("id", "row_id", "row", "sample_id", "index", "idx"),
    "target": ("target", "label", "y", "y_true", "truth", "actual", "class", "outcome"),
    "fold": ("fold", "kfold", "cv_fold", "fold_id"),
    "model": ("model", "model_name", "model_id", ".config"),
}
_ID_ENDING = re.compile(r".*([_ .](?i:id)|[a-z]I[dD])")


class Roles(NamedTuple):
    """The names of one table's columns, where it has them."""

    id: str | None
    target: str | None
    fold: str | None
    weight: str | None
    model: str | None
    others: list[str]  # Those that may hold predictions.


@dataclass(frozen=True)
class Wishes:
    """The names that the user gave for each part. Files may differ, so there can be several."""

    id: Sequence[str]
    target: Sequence[str]
    fold: Sequence[str]
    weight: Sequence[str]
    model: Sequence[str]
    prediction: Sequence[str]
    ignore: Sequence[str]

    @property
    def header_names(self) -> set[str]:
        """Names that set a header apart from a title."""
        return {"id", *(name.casefold() for name in (*self.id, *self.target) if len(name) > 1)}

    def may_hold_names(self, column: str) -> bool:
        """Tell whether a column could be chosen for the ids or the models' names."""
        names = ("", "unnamed: 0", ".row", *_USUAL["id"], *_USUAL["model"], *self.id, *self.model)
        return column.casefold() in map(str.casefold, names) or bool(_ID_ENDING.fullmatch(column))

    def roles_in(self, table: Table) -> Roles:
        free = [name for name in table.columns if not matches(name, self.ignore)]

        names: dict[str, str | None] = dict.fromkeys(Roles._fields[:-1])

        def claim(role: str, found: list[str]) -> None:
            if len(found) > 1:
                raise ValueError(
                    f"{table.path}: any of {listing(found)} could be the {role} column; "
                    f"leave the others out with --ignore, or name it with --{role}"
                )
            if found:
                names[role] = free.pop(free.index(found[0]))

        def guess(role: str, usual: Sequence[str]) -> None:
            if names[role] is None and not getattr(self, role):
                claim(role, [n for n in free if n.casefold() in usual and n not in self.prediction])

        for role in names:
            for wanted in getattr(self, role):
                if names[role] is None:
                    alike = [name for name in free if name.casefold() == wanted.casefold()]
                    claim(role, [wanted] if wanted in free else alike)
        guess("id", [".row"])
        if names["id"] == ".row":  # tidymodels calls the fold "id".
            guess("fold", ["id"])
        for role in ("target", "fold", "model"):
            guess(role, _USUAL[role])
        endings = [name for name in free if _ID_ENDING.fullmatch(name)]
        for usual in _USUAL["id"]:
            # reset_index() leaves an "index" beside the real ids.
            is_leftover = usual in ("index", "idx") and usual in map(str.casefold, free)
            if is_leftover and names["id"] is None and len(endings) == 1:
                is_unique = table.columns[endings[0]].is_unique().all()
                guess("id", [endings[0].casefold()] if is_unique else [])
            guess("id", [usual])
        guess("id", [name.casefold() for name in endings])
        guess("id", [""])
        # A usual name keeps its meaning when a flag picks another column for that part.
        spare = {"", *_USUAL["id"], *_USUAL["fold"]}
        return Roles(**names, others=[name for name in free if name.casefold() not in spare])


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Tell whether a name is one of the patterns, or fits one with * or ? in it."""
    folded = name.casefold()
    return any(folded == p or fnmatch.fnmatchcase(folded, p) for p in map(str.casefold, patterns))
