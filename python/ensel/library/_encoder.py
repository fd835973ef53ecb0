"""The preprocessing that each fold fits for itself."""

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel._pickles import stored

_MAX_CATEGORIES = 64
_MAX_DEVIATIONS = 1e6  # Keeps a wild new value within float32, which trees use.


@stored("ensel.library.Encoder")
class Encoder:
    """Standardises numbers, fills and flags their gaps, and gives common categories a column each.

    A missing category is one more category. A rare or unseen one is zero in every column.
    """

    def __init__(self, values: Floats, is_category: NDArray[np.bool_]) -> None:
        self._is_category = is_category
        numbers = values[:, ~is_category]
        gaps = np.isnan(numbers)
        self._has_gaps = gaps.any(axis=0)
        self._medians = np.nanmedian(np.where(gaps.all(axis=0), 0, numbers), axis=0)
        filled = np.where(gaps, self._medians, numbers)
        self._means = filled.mean(axis=0)
        self._scales = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), np.inf)
        self._common = [_most_common(codes) for codes in self._codes(values)]

    def transform(self, values: Floats) -> Floats:
        """Return a matrix with no gaps."""
        numbers = values[:, ~self._is_category]
        gaps = np.isnan(numbers)
        scaled = (np.where(gaps, self._medians, numbers) - self._means) / self._scales
        blocks = [scaled.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS), gaps[:, self._has_gaps]]
        for codes, common in zip(self._codes(values), self._common, strict=True):
            blocks.append(codes[:, None] == common)
        return np.ascontiguousarray(np.hstack(blocks))

    def _codes(self, values: Floats) -> Floats:
        codes = values[:, self._is_category].T
        return np.where(np.isnan(codes), np.inf, codes)


def _most_common(codes: Floats) -> Floats:
    distinct, counts = np.unique(codes, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]]
