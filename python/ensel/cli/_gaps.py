"""The gaps that --on-invalid fill lets through the reader."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ensel._inputs.arguments import Floats
from ensel._inputs.gaps import filled_by_median


def filling(predictions: Mapping[Any, Floats]) -> dict[str, Any]:
    """Return the argument that a fit needs, if there are gaps."""
    has_gaps = any(np.isnan(values).any() for values in predictions.values())
    return {"on_invalid": "fill"} if has_gaps else {}


def filled(predictions: Mapping[Any, Floats]) -> dict[Any, Floats]:
    """Fill each gap with its row's median, for the scores and plots of single models."""
    if not filling(predictions):
        return dict(predictions)
    return dict(zip(predictions, filled_by_median(predictions.values()), strict=True))
