"""Every loss and space of `ensel.fit_weights`, with the reference's name for the loss."""

from collections.abc import Callable
from typing import NamedTuple

import ensel

LEVELS = [0.1, 0.5, 0.9]
PINBALL = ensel.Metric("pinball", quantiles=LEVELS)


class Kind(NamedTuple):
    task: str
    metric: object
    loss: str
    space: str
    row_loss: Callable = float  # The mean loss of a row, from the metric's score.


FITS = [
    Kind("regression", "mse", "squared", "value", lambda score: score / 2),
    Kind("regression", "rmsle", "squared", "log", lambda score: score**2 / 2),
    Kind("regression", "mae", "absolute", "value"),
    Kind("quantiles", PINBALL, "pinball", "value", lambda score: 3 * score),
    Kind("many_values", "mse", "squared", "value", lambda score: 3 * score / 2),
    Kind("binary", "log_loss", "log", "logit"),
    Kind("binary", "log_loss", "log", "value"),
    Kind("multiclass", "log_loss", "log", "logit"),
    Kind("multiclass", "log_loss", "log", "value"),
]


def loss_reached(kind, fitted, settings):
    """Return the summed loss with its ridge, which is what the reference minimises."""
    ridge = settings["penalty"] / 2 * (fitted.weights**2).sum()
    return kind.row_loss(fitted.score) * settings["sample_weight"].sum() + ridge
