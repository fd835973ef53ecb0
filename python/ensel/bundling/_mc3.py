"""Markov chain Monte Carlo model composition: a random walk over subsets of the variables."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ensel._inputs.arguments import Floats
from ensel.bundling._subsets import Masks


@dataclass(frozen=True, eq=False)
class Walk:
    """Every subset that was proposed, its BIC, and the number of steps spent at it."""

    masks: Masks
    bics: Floats
    visits: Floats


def mc3(
    bic: Callable[[Masks], float], n_variables: int, n_steps: int, rng: np.random.Generator
) -> Walk:
    """From the empty subset, propose adding or dropping one variable; accept by posterior ratio."""
    mask = np.zeros(n_variables, np.bool_)
    current = mask.tobytes()
    bics, visits = {current: bic(mask)}, {current: 0}
    # A rise in BIC of d is accepted with probability exp(-d / 2).
    allowances = rng.exponential(2, n_steps)
    for variable, allowance in zip(
        rng.integers(n_variables, size=n_steps), allowances, strict=True
    ):
        mask[variable] ^= True
        if (proposed := mask.tobytes()) not in bics:
            bics[proposed], visits[proposed] = bic(mask), 0
        if bics[proposed] - bics[current] <= allowance:
            current = proposed
        else:
            mask[variable] ^= True
        visits[current] += 1
    masks = np.frombuffer(b"".join(bics), np.bool_).reshape(-1, n_variables)
    return Walk(masks, np.array(list(bics.values())), np.array(list(visits.values()), np.float64))
