"""Baselines that use only the order of a model's predictions: across classes, or across rows."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ensel import Metric
from ensel._inputs.arguments import Floats
from ensel._output.warnings import warns_once
from ensel._pickles import stored
from ensel.combine._combination import Combination
from ensel.combine._training import Inputs, Training


@warns_once
def vote(
    predictions: Any, y: ArrayLike, metric: str | Metric, **inputs: Unpack[Inputs]
) -> Combination:
    """Let each model vote for one class, and predict each class's share of the votes.

    Of two classes, a model votes positive where p >= 0.5; of more, for the first with the highest
    probability. The arguments are those of `ensel.combine`.

    Examples
    --------
    >>> vote([[0.1, 0.9], [0.6, 0.7], [0.2, 0.8], [0.3, 0.4]], [0, 1], "accuracy").predict(
    ...     [[0.9], [0.6], [0.5], [0.1]]
    ... )
    array([0.75])
    """
    training = Training("vote", predictions, y, metric, inputs)
    if training.labels is None:
        raise training.refuse("needs classes, but y holds values; use average")
    if training.values.ndim == 2:
        training.require_probabilities()
    return training.finish(_share_of_votes)


@stored("ensel.combine.ShareOfVotes")
class _ShareOfVotes:
    def __call__(self, values: Floats) -> Floats:
        if values.ndim == 2:
            votes = values >= 0.5
        else:
            votes = values.argmax(axis=2)[..., None] == np.arange(values.shape[2])
        shares: Floats = votes.mean(axis=1)
        return shares


_share_of_votes = _ShareOfVotes()


@warns_once
def rank_average(
    predictions: Any, y: ArrayLike, metric: str | Metric, **inputs: Unpack[Inputs]
) -> Combination:
    """Average each model's ranks, from 0 to 1, for a metric that needs only the rows' order.

    A score's rank is the share of that model's fitted rows that score lower, ties counting a half,
    so no new row affects another. The arguments are those of `ensel.combine`.

    Examples
    --------
    >>> rank_average([[0.1, 0.9], [-5, 5]], [0, 1], "roc_auc").predict([[0.5], [7]])
    array([0.75])
    """
    training = Training("rank_average", predictions, y, metric, inputs)
    metric = training.metric
    if training.problem.classes is None or not (
        metric._reads_order or metric._is_function or metric._options.get("threshold") == "best"
    ):
        raise training.refuse(
            f"gives ranks, which {metric.name} cannot score; use it for classes, with a ranking "
            'metric such as roc_auc or with threshold="best"'
        )
    columns = training.values.reshape(len(training.y), -1).T
    order = np.argsort(columns, axis=1)
    below = np.pad(training.counts[order].cumsum(axis=1), ((0, 0), (1, 0)))
    return training.finish(_MeanRank(np.take_along_axis(columns, order, 1), below / below[:, -1:]))


@stored("ensel.combine.MeanRank")
@dataclass(frozen=True)
class _MeanRank:
    scores: Floats  # Sorted, for each model and class.
    share_before: Floats  # Of the weight, before each place in that order.

    def __call__(self, values: Floats) -> Floats:
        columns = values.reshape(len(values), -1).T
        ranks = np.empty(columns.shape)
        for scores, shares, new, own in zip(
            self.scores, self.share_before, columns, ranks, strict=True
        ):
            order = np.argsort(new)  # Searches in order stay in the cache.
            rising = new[order]
            below, reached = (scores.searchsorted(rising, side) for side in ("left", "right"))
            own[order] = shares[below] + shares[reached]
        mean: Floats = ranks.T.reshape(values.shape).mean(axis=1) / 2
        return mean
