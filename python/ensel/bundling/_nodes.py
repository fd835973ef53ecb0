"""The nodes of a polynomial network: small polynomials, fitted many at a time.

Inputs come as one row a variable, standardised. A term is a row of powers, one for each input of
the node, and a group is the variables that a node reads.
"""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats

Integers = NDArray[np.intp]

# Terms can coincide, as a 0/1 input's do, and a trace of ridge keeps the equations solvable.
RIDGE = 1e-11
# A share of the target's variance below which an error is rounding, and no reason to keep a term.
MIN_ERROR = 1e-9
# A prior variance of 0.1 for each standardised coefficient.
SHRINKAGE = 10
BATCH_VALUES = 2**19


@functools.cache
def term_powers(n_inputs: int, degree: int) -> Integers:
    """Return every term up to this degree, lowest first, starting with the constant."""
    terms = itertools.product(range(degree, -1, -1), repeat=n_inputs)
    return np.array(sorted((term for term in terms if sum(term) <= degree), key=sum))


def term_values(inputs: Floats, groups: Integers, degree: int) -> Floats:
    """Return an array of (groups, terms, rows)."""
    terms = term_powers(groups.shape[1], degree).tolist()
    factors = inputs[groups.T]
    values = np.empty((len(terms), *factors.shape[1:]))
    values[0] = 1
    for place, term in enumerate(terms[1:], 1):
        lower, factor = term.copy(), term.index(max(term))
        lower[factor] -= 1
        np.multiply(values[terms.index(lower)], factors[factor], out=values[place])
    return values.swapaxes(0, 1)


def evaluate(inputs: Floats, groups: Integers, coefs: Floats, degree: int) -> Floats:
    """Return one row of outputs for each node."""
    return np.array(
        [
            node @ term_values(inputs, group[None], degree)[0]
            for group, node in zip(groups, coefs, strict=True)
        ]
    )


def fit_nodes(
    inputs: Floats,
    groups: Integers,
    y: Floats,
    weights: Floats,
    n_fitted: int,
    degree: int,
    penalty: float | None,
) -> tuple[Floats, Floats]:
    """Return each node's coefficients, fitted on the first rows, and its error on the rest."""
    n_terms = len(term_powers(groups.shape[1], degree))
    size = max(BATCH_VALUES // (n_terms * max(len(y), n_terms)), 1)
    fitted, held_out = slice(n_fitted), slice(n_fitted, None)
    shares = weights[fitted] / weights[fitted].sum()
    mean_square = shares @ y[fitted] ** 2
    coefs, errors = np.empty((len(groups), n_terms)), np.empty(len(groups))
    for start in range(0, len(groups), size):
        batch = slice(start, start + size)
        values = term_values(inputs, groups[batch], degree)
        weighted = values[..., fitted] * shares
        gram, moments = weighted @ values[..., fitted].swapaxes(1, 2), weighted @ y[fitted]
        gram += RIDGE * np.eye(n_terms) * (1 + gram)
        if penalty is not None:
            kept = _pruned(gram, moments, mean_square, n_fitted, penalty)
            gram = np.where(kept[:, None] & kept[..., None], gram, np.eye(n_terms))
            moments = moments * kept
        coefs[batch] = _shrunk(gram, moments, mean_square, n_fitted)
        gaps = (coefs[batch, None] @ values[..., held_out])[:, 0] - y[held_out]
        errors[batch] = gaps**2 @ weights[held_out] / weights[held_out].sum()
    return coefs, errors


def _shrunk(gram: Floats, moments: Floats, mean_square: float, n_rows: int) -> Floats:
    """Return ridge coefficients, with a penalty in proportion to the error of least squares.

    Later layers' inputs nearly coincide, and least squares answers with huge coefficients that
    cancel only on the training rows. An exact fit has no error, so it stays exact.
    """
    plain = np.linalg.solve(gram, moments[..., None])[..., 0]
    errors = np.maximum(mean_square - (plain * moments).sum(axis=1), 0)
    ridge = np.diag(np.arange(moments.shape[1]) > 0) * (SHRINKAGE * errors / n_rows)[:, None, None]
    return np.asarray(np.linalg.solve(gram + ridge, moments[..., None])[..., 0], np.float64)


def _pruned(
    gram: Floats, moments: Floats, mean_square: float, n_rows: int, penalty: float
) -> NDArray[np.bool_]:
    """Return the terms that backward elimination keeps.

    The least useful term goes while that lowers ``n ln(error) + penalty * terms * ln(n)``, or while
    there are fewer than two rows a term. Removing one is a rank-one change to the inverse.
    """
    inverse = np.linalg.inv(gram)
    coefs = np.linalg.solve(gram, moments[..., None])[..., 0]
    errors = np.maximum(mean_square - (coefs * moments).sum(axis=1), MIN_ERROR)
    kept = np.ones(coefs.shape, np.bool_)
    nodes = np.arange(len(gram))
    for n_terms in range(coefs.shape[1], 1, -1):
        pivots = np.maximum(inverse.diagonal(axis1=1, axis2=2), 1e-100)
        rises = np.where(kept[nodes], coefs**2 / pivots, np.inf)
        terms = 1 + rises[:, 1:].argmin(axis=1)
        rise = rises[np.arange(len(nodes)), terms]
        goes = n_rows * np.log1p(rise / errors) < penalty * np.log(n_rows)
        going = np.flatnonzero(goes | (2 * n_terms > n_rows))
        nodes, terms, errors = nodes[going], terms[going], (errors + rise)[going]
        kept[nodes, terms] = False
        column = inverse[going, terms]
        ratios = column / pivots[going, terms, None]
        coefs = coefs[going] - ratios * coefs[going, terms, None]
        inverse = inverse[going] - ratios[..., None] * column[:, None]
    return kept
