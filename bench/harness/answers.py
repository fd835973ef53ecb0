"""Checks of a selection against `ensel.reference`."""

import numpy as np
import pytest
from numpy.typing import NDArray

import ensel
from ensel import reference

from .libraries import Library


def score_of_weights(weights: NDArray[np.float64], library: Library, metric: str) -> float:
    members = np.flatnonzero(weights)
    blend = sum(weights[m] * library.predictions[:, m].astype(np.float64) for m in members)
    return reference.score(library.y, blend, metric)


def check_last_score(
    ensemble: ensel.Ensemble,
    library: Library,
    metric: str,
    sample_weight: NDArray[np.float64] | None = None,
) -> None:
    """The score after the last step is the reference's score of those picks."""
    running_sum = sum(library.predictions[:, pick].astype(np.float64) for pick in ensemble.order)
    blend = running_sum / len(ensemble.order)
    expected = reference.score(library.y, blend, metric, sample_weight=sample_weight)
    # Dividing can merge sums that differ in the last bit, which moves a ranking metric slightly.
    assert ensemble.trajectory[-1] == pytest.approx(expected, rel=1e-5)
