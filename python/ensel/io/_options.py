"""The settings of one reading, checked."""

import enum
import fnmatch
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


class Role(enum.StrEnum):
    """What a column is for, other than predictions. The value is the argument that names it."""

    ID = "id"
    TARGET = "target"
    EVENT = "event"
    FOLD = "fold"
    WEIGHT = "weight"
    GROUP = "group"
    MODEL = "model"
    LEVEL = "level"
    REPEAT = "repeat"
    SERIES = "series"
    ISSUED = "issued"
    DUE = "due"


TIME_ROLES = (Role.SERIES, Role.ISSUED, Role.DUE)  # Their columns are ids too.
ATTRIBUTES = (Role.TARGET, Role.EVENT, Role.FOLD, Role.WEIGHT, Role.GROUP)

WHEN = "(cv|backtests?|forecasts?|fcst|future)"
_BACKTEST = re.compile(rf"^{WHEN}[_\-. ]+|[_\-. ]+{WHEN}(?=:|$)", re.I)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What `read` was asked for.

    ``columns`` holds the names given for each role, "prediction", "ignore" and "sheet". Those in
    ``remembered`` come from an earlier reading, so it is no fault if these files lack them.
    """

    columns: Mapping[str, Sequence[str]]
    remembered: Mapping[str, Any]
    labels_path: str | None
    needs_labels: bool
    needs_folds: bool
    classes: list[Any] | None
    are_classes_ordered: bool
    outputs: list[str]
    quantiles: list[float]
    takes_all_quantiles: bool
    members: list[str] | None
    allows_gaps: bool
    takes_forecasts: bool
    needs_forecasts: bool
    zeros: str | None
    encoding: str | None
    decimal: str | None
    keeps_unlabelled: bool = False  # Once the files have turned out to be forecasts.

    @functools.cached_property
    def member_stems(self) -> set[str]:
        return set(map(stem_of_name, self.members or ()))

    def names(self, argument: str) -> Sequence[str]:
        """Return the columns that were named for an argument, now or earlier."""
        return self.columns.get(argument) or self.remembered.get(argument, ())

    def needs(self, role: Role) -> bool:
        """Tell whether a role's column is read. Without labels, only one that was asked for is."""
        if role is Role.FOLD and not self.needs_folds:
            return False
        return self.needs_labels or role not in ATTRIBUTES or bool(self.columns.get(role))

    def worth_remembering(self) -> dict[str, Any]:
        """Return the settings that the matching test files may need too."""
        settings: dict[str, Any] = {str(name): list(own) for name, own in self.columns.items()}
        settings |= {"encoding": self.encoding, "decimal": self.decimal}
        settings["on_invalid"] = "fill" if self.allows_gaps and not self.keeps_unlabelled else None
        return {**self.remembered, **{name: value for name, value in settings.items() if value}}


def key_of(column: str) -> str:
    """Return one spelling for "Unique Id" and "unique_id"."""
    return column.casefold().replace(" ", "_").replace("-", "_")


@functools.lru_cache(maxsize=1 << 14)
def stem_of_name(model: str) -> str:
    """Return one name for "cv_ets" and "forecast_ets"."""
    return _BACKTEST.sub("", model).casefold()


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Tell whether a name is one of the patterns, or fits one with * or ? in it."""
    return bool(patterns) and any(
        name.casefold() == pattern or fnmatch.fnmatchcase(name.casefold(), pattern)
        for pattern in map(str.casefold, patterns)
    )
