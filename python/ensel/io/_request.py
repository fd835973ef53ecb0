"""The settings of one reading."""

from dataclasses import dataclass
from typing import Any

from ensel.io._roles import Wishes


@dataclass(frozen=True, kw_only=True)
class Request:
    """What `read` was asked for, checked."""

    wishes: Wishes
    labels_path: str | None
    needs_labels: bool
    needs_folds: bool
    classes: list[Any] | None
    are_classes_ordered: bool
    outputs: list[str]
    quantiles: list[float]
    members: list[str] | None
    allows_gaps: bool
    zeros: str | None
    encoding: str | None
    decimal: str | None

    def needs(self, role: str) -> bool:
        """Tell whether a role's column is read. Without labels, only one that was asked for is."""
        if role == "fold" and not self.needs_folds:
            return False
        if role in ("fold", "weight", "group"):
            return self.needs_labels or bool(getattr(self.wishes, role))
        return self.needs_labels or role not in ("target", "event")
