"""A polynomial network's nodes as text."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ensel._inputs.arguments import Floats
from ensel.bundling._nodes import Integers

# A term that moves a standardised output by less than this is rounding error.
NEGLIGIBLE = 1e-8

Polynomial = dict[tuple[int, ...], float]


def in_raw_units(
    powers: Integers, coefs: Floats, centres: Floats, scales: Floats, unit: float, offset: float
) -> Polynomial:
    """Multiply out ``offset + unit * p((x - centres) / scales)``, without negligible terms."""
    terms: Polynomial = defaultdict(float, {(0,) * len(centres): offset / unit})
    for term, coef in zip(powers, coefs, strict=True):
        if abs(coef) > NEGLIGIBLE:
            for part in itertools.product(*(range(power + 1) for power in term)):
                ways = math.prod(map(math.comb, term, part))
                terms[part] += coef * ways * np.prod((-centres / scales) ** (term - part))
    sizes = np.hypot(centres / scales, 1)
    return {
        term: float(unit * terms[term] / np.prod(scales**term))
        for term in map(tuple, powers.tolist())
        if abs(terms[term]) * np.prod(sizes**term) > NEGLIGIBLE
    }


def as_text(polynomial: Polynomial, names: Sequence[str], digits: int) -> str:
    """Return a sum of terms in Python's notation."""
    parts: list[str] = []
    for term, coef in polynomial.items():
        factors = [
            name if power == 1 else f"{name}**{power}"
            for name, power in zip(names, term, strict=True)
            if power
        ]
        if (number := f"{abs(coef):.{digits}g}") != "1" or not factors:
            factors.insert(0, number)
        sign = (" - " if coef < 0 else " + ") if parts else "-" * (coef < 0)
        parts.append(sign + "*".join(factors))
    return "".join(parts) or "0"
