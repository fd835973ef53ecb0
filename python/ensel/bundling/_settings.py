"""Checks of the settings that several estimators share."""

import math
from typing import Any

import numpy as np

from ensel._inputs.arguments import as_seed, check_count, check_number

MAX_COUNT = 1_000_000


def check_size(name: str, value: Any) -> int:
    """Return a count of models, rounds or layers."""
    return check_count(name, value, 1, MAX_COUNT)


def check_positive(name: str, value: Any) -> float:
    """Return a finite number above 0."""
    if not 0 < (number := check_number(name, value)) < math.inf:
        raise ValueError(f"{name} must be a finite number above 0; got {value}")
    return number


def check_share(name: str, value: Any, *, allow: int | None = None) -> float:
    """Return a number between 0 and 1; ``allow`` is an end that is accepted too."""
    number = check_number(name, value)
    if not (0 < number < 1 or number == allow):
        low, high = "at least" if allow == 0 else "above", "at most" if allow == 1 else "below"
        raise ValueError(f"{name} must be {low} 0 and {high} 1; got {value}")
    return number


def new_generator(random_state: Any) -> np.random.Generator:
    """Return a generator for any of scikit-learn's forms of ``random_state``."""
    return np.random.default_rng(as_seed(random_state))
