"""What the calibrators share: their repr, the check of their rows, and the not-fitted error."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ensel._arguments import Floats, as_real_array, as_vector, as_weights, check_same_index


class NotFittedError(ValueError, AttributeError):
    """Has the bases of scikit-learn's, so that ``hasattr`` works on fitted properties."""


class Calibrator:
    """A calibrator keeps each constructor argument, unchanged, under the same name."""

    def __repr__(self) -> str:
        changed = (
            f"{name}={getattr(self, name)!r}"
            for name, parameter in inspect.signature(type(self)).parameters.items()
            if getattr(self, name, parameter.default) != parameter.default
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError(
                f"this {type(self).__name__} is not fitted; call fit(scores, y) first"
            )


def as_float_vector(name: str, values: ArrayLike) -> Floats:
    """Return a contiguous float64 vector. The native library refuses NaN and inf, by row."""
    vector = as_vector(name, as_real_array(name, values))
    return np.require(vector, np.float64, ["C_CONTIGUOUS", "ALIGNED"])


def check_rows(
    scores: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, targets: NDArray[Any]
) -> tuple[Floats, Floats | None]:
    """Return scores and weights that match ``y``, of which ``targets`` is the checked form."""
    check_same_index(scores=scores, y=y, sample_weight=sample_weight)
    vector = as_float_vector("scores", scores)
    if len(vector) != len(targets):
        raise ValueError(f"scores has {len(vector)} rows, but y has {len(targets)}")
    return vector, as_weights(sample_weight, len(targets))
