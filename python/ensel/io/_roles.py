"""Which of a sheet's columns hold the ids, the labels, the folds, the models' names and so on."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from ensel.io._cells import holds_fractions, holds_numbers
from ensel.io._ledger import USES, listing
from ensel.io._sheet import Sheet

USUAL = {
    "id": ("id", "row_id", "row", "sample_id", "index", "idx"),
    "target": ("target", "label", "y", "y_true", "truth", "actual", "class", "outcome"),
    "fold": ("fold", "kfold", "cv_fold", "fold_id"),
    "model": ("model", "model_name", "model_id", ".config"),
    "level": ("output_type_id", "quantile", "quantile_level"),
    "repeat": ("repeat", "repeats", "rep", "repetition", "resample", "seed", "run", "iteration"),
}
OBSERVED = ("observed", "observation", "oracle_value", *USUAL["target"])
_FORECAST = re.compile(r"value|forecast|y_?hat|.*pred.*", re.IGNORECASE)
_ID_ENDING = re.compile(r".*([_ .](?i:id)|[a-z]I[dD])")


@dataclass(frozen=True)
class Roles:
    """The names of one sheet's columns, by role. Only ids and labels may have several."""

    names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    others: tuple[str, ...] = ()  # Those that may hold predictions.

    def __getitem__(self, role: str) -> tuple[str, ...]:
        return self.names.get(role, ())

    def first(self, role: str) -> str | None:
        return next(iter(self[role]), None)

    def having(self, role: str, names: Iterable[str]) -> Self:
        """Return these roles, with one given to other columns or to none."""
        names = tuple(names)
        others = tuple(name for name in self.others if name not in names)
        return replace(self, names=self.names | {role: names}, others=others)


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """The names that the user gave for each part. Files may differ, so there can be several."""

    id: Sequence[str]
    target: Sequence[str]
    event: Sequence[str]
    fold: Sequence[str]
    weight: Sequence[str]
    group: Sequence[str]
    model: Sequence[str]
    level: Sequence[str]
    repeat: Sequence[str]
    prediction: Sequence[str]
    ignore: Sequence[str]

    @property
    def header_names(self) -> set[str]:
        """Names that set a header apart from a title, and from a row of data."""
        given = (*self.id, *self.target, *self.prediction)
        names = {part.casefold() for name in given for part in (name, *name.split(","))}
        return {"id", *(name for name in names if len(name) > 1)}

    def may_be_id(self, column: str) -> bool:
        names = ("", ".row", *USUAL["id"], *self.id)
        return column.casefold() in map(str.casefold, names) or bool(_ID_ENDING.fullmatch(column))

    def roles_in(self, sheet: Sheet, *, may_be_long: bool = True) -> Roles:
        """Give out the names that were asked for, and then guess by the usual ones."""
        claims = _Claims(sheet, self)
        for role in USES:
            claims.grant(role)
        claims.guess("level", [name for name in USUAL["level"] if _holds_levels(sheet, name)])
        if may_be_long and "level" in claims.names:
            claims.guess_for_forecasts()
        else:
            claims.guess_for_samples()
        # A usual name keeps its meaning when a flag picks another column for that part.
        spare = {"", *USUAL["id"], *USUAL["fold"]} - {name.casefold() for name in self.prediction}
        others = [name for name in claims.free if name.casefold() not in spare]
        return Roles(claims.names, tuple(others))


class _Claims:
    """One sheet's columns, as they are given out."""

    def __init__(self, sheet: Sheet, wishes: Wishes) -> None:
        self.sheet, self.wishes = sheet, wishes
        self.free = [name for name in sheet.columns if not matches(name, wishes.ignore)]
        self.names: dict[str, tuple[str, ...]] = {}

    def grant(self, role: str) -> None:
        """Give a role the columns that the user named for it."""
        # Rows are often grouped, or put in folds, by one of their ids.
        shared = self.names.get("id", ()) if role in ("group", "fold") else ()
        for given in getattr(self.wishes, role):
            is_one = given.casefold() in map(str.casefold, self.sheet.columns)
            for wanted in [given] if is_one else map(str.strip, given.split(",")):
                known = self.names.get(role, ())
                if known and (role not in ("id", "target") or "" in (wanted, *known)):
                    continue
                alike = [n for n in (*self.free, *shared) if n.casefold() == wanted.casefold()]
                self._claim(role, [wanted] if wanted in alike else alike)

    def guess(self, role: str, usual: Sequence[str]) -> None:
        if role not in self.names and not getattr(self.wishes, role):
            asked = [name.casefold() for name in self.wishes.prediction]
            usual = [name for name in usual if name not in asked]
            self._claim(role, [name for name in self.free if name.casefold() in usual])

    def guess_for_samples(self) -> None:
        self.guess("id", [".row"])
        if matches(self.names.get("id", ("",))[0], [".row"]):  # tidymodels calls the fold "id".
            is_repeated = "id2" in map(str.casefold, self.free)  # Then the fold is "id2".
            self.guess("repeat" if is_repeated else "fold", ["id"])
            self.guess("fold", ["id2"])
        for role in ("target", "fold", "model"):
            self.guess(role, USUAL[role])
        endings = [name for name in self.free if _ID_ENDING.fullmatch(name)]
        for usual in USUAL["id"]:
            # reset_index() leaves an "index" beside the real ids.
            is_leftover = usual in ("index", "idx") and usual in map(str.casefold, self.free)
            if is_leftover and "id" not in self.names and len(endings) == 1:
                is_unique = self.sheet.columns[endings[0]].is_unique().all()
                self.guess("id", [endings[0].casefold()] if is_unique else [])
            self.guess("id", [usual])
        self.guess("id", [name.casefold() for name in endings])
        self.guess("id", [""])
        repeats = [name for name in self.free if name.casefold() in USUAL["repeat"]]
        if repeats and "id" in self.names:
            keys = [self.sheet.columns[n] for r in ("id", "model") for n in self.names.get(r, ())]
            if pl.DataFrame({str(i): key for i, key in enumerate(keys)}).is_duplicated().any():
                self.guess("repeat", [repeats[0].casefold()])

    def guess_for_forecasts(self) -> None:
        """In a table with a row for each quantile, whatever has no other part is an id."""
        columns = self.sheet.columns
        if [name.casefold() for name in self.names.get("target", ())] == ["value"]:
            self.free += self.names.pop("target")  # The observations' file uses that name too.
        # A hub's "target" says what is forecast.
        numeric = [name.casefold() for name in self.free if holds_numbers(columns[name])]
        self.guess("target", [name for name in OBSERVED if name in numeric])
        for role in ("fold", "model"):
            self.guess(role, USUAL[role])
        values = (
            [name for name in self.free if matches(name, self.wishes.prediction)]
            or [n for n in self.free if n.casefold() in numeric and _FORECAST.fullmatch(n)]
            or [name for name in self.free if holds_fractions(columns[name])]
        )
        if not self.wishes.id:
            rest = [name for name in self.free if name and name not in (*values, "output_type")]
            shared = (*self.names.get("group", ()), *self.names.get("fold", ()))
            self.names["id"] = (*rest, *shared)
        self.free = values

    def _claim(self, role: str, found: list[str]) -> None:
        if len(found) > 1:
            raise ValueError(
                f"{self.sheet.path}: any of {listing(found)} could be the {role} column; "
                f"leave the others out with --ignore, or name it with --{role}"
            )
        if found:
            self.names[role] = (*self.names.get(role, ()), found[0])
            self.free = [name for name in self.free if name != found[0]]


def _holds_levels(sheet: Sheet, usual: str) -> bool:
    """Tell whether a column of this name holds several quantile levels, or is a hub's."""
    for name, column in sheet.columns.items():
        if name.casefold() == usual:
            text = column.unique().cast(pl.String).str.replace(",", ".", literal=True)
            levels = text.cast(pl.Float64, strict=False).drop_nulls().drop_nans()
            are_levels = 1 < len(levels) < len(sheet) and levels.is_between(0, 1, "none").all()
            return are_levels or "output_type" in map(str.casefold, sheet.columns)
    return False


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Tell whether a name is one of the patterns, or fits one with * or ? in it."""
    folded = name.casefold()
    return any(folded == p or fnmatch.fnmatchcase(folded, p) for p in map(str.casefold, patterns))
