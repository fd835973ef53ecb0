"""How far metrics agree about the same models: correlations, and multidimensional scaling."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.manifold import smacof

from ensel._inputs.arguments import Floats, check_choice, check_count
from ensel.analysis._table import Table, check_table

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MetricMap:
    """The result of `metric_map`. It is not built directly.

    Attributes
    ----------
    coordinates : Table
        Metrics by axes, which are numbered from 1, widest first.
    stress : Table
        One column, "stress", with a row for each number of dimensions from 1 to one less than the
        metrics: the root of the squared errors of the map's distances over the squared distances.
    distances : Table
        Metrics by metrics: the distances that the map tries to keep.

    Examples
    --------
    >>> scores = Table([[0, 1], [1, 0]], ["a", "b"], ["f1", "rmse"])
    >>> metric_map(scores, dimensions=1).distances["f1", "rmse"]
    1.0
    """

    coordinates: Table
    stress: Table
    distances: Table

    def __repr__(self) -> str:
        dimensions = len(self.coordinates.columns)
        return f"{self.coordinates}\nstress {self.stress[dimensions, 'stress']:.3f}"


def metric_correlations(scores: Table, method: Literal["pearson", "rank"] = "pearson") -> Table:
    """Return the correlation of each pair of metrics, over the models.

    Parameters
    ----------
    scores : Table
        Models by metrics, from `normalized_scores`.
    method : {"pearson", "rank"}, default "pearson"
        Of the scores, or of their ranks (Spearman's), tied scores sharing their mean rank.

    Returns
    -------
    Table

    Examples
    --------
    >>> scores = Table([[0, 0], [0.1, 0.9], [1, 1]], ["a", "b", "c"], ["f1", "rmse"])
    >>> metric_correlations(scores, "rank")
             f1   rmse
    f1    1.000  1.000
    rmse  1.000  1.000
    """
    check_table("scores", scores)
    check_choice("method", method, ("pearson", "rank"))
    values = scores.values if method == "pearson" else rankdata(scores.values, axis=0)
    standard = _standardised(values, scores)
    correlations = np.clip(standard.T @ standard / len(standard), -1, 1)
    np.fill_diagonal(correlations, 1)
    return Table(correlations, scores.columns, scores.columns)


def metric_map(
    scores: Table, by: Literal["score", "std", "rank"] = "score", *, dimensions: int = 2
) -> MetricMap:
    """Place the metrics so that those which agree about the models lie close together.

    Parameters
    ----------
    scores : Table
        Models by metrics, from `normalized_scores`.
    by : {"score", "std", "rank"}, default "score"
        The distance between two metrics: the root mean square difference of their scores; the same
        with each metric scaled to mean 0 and standard deviation 1; or 1 minus their rank
        correlation.
    dimensions : int, default 2
        Of the coordinates; fewer than the metrics. The stress is given for every number.

    Returns
    -------
    MetricMap

    Examples
    --------
    >>> scores = Table([[0, 0.1, 1], [0, 0.1, 1]], ["a", "b"], ["f1", "lift", "rmse"])
    >>> metric_map(scores, dimensions=1)
               1
    f1    -0.367
    lift  -0.267
    rmse   0.633
    stress 0.000
    """
    metrics = check_table("scores", scores).columns
    check_choice("by", by, ("score", "std", "rank"))
    if len(metrics) < 2:
        raise ValueError("scores has one metric, but a map needs at least two")
    dimensions = check_count("dimensions", dimensions, 1, len(metrics) - 1)

    if by == "rank":
        distances = 1 - metric_correlations(scores, "rank").values
    else:
        values = scores.values if by == "score" else _standardised(scores.values, scores)
        distances = squareform(pdist(values.T)) / np.sqrt(len(values))

    maps = [np.empty((len(metrics), 0))]
    while len(maps) < len(metrics):
        maps.append(_add_dimension(maps[-1], distances))
    stress = [[_stress(points, distances)] for points in maps[1:]]
    return MetricMap(
        coordinates=Table(_aligned(maps[dimensions]), metrics, range(1, dimensions + 1)),
        stress=Table(stress, range(1, len(metrics)), ["stress"]),
        distances=Table(distances, metrics, metrics),
    )


def _standardised(values: Floats, scores: Table) -> Floats:
    for metric, span in zip(scores.columns, np.ptp(values, axis=0), strict=True):
        if span == 0:
            raise ValueError(
                f"scores gives every model the same {metric}, which therefore has no spread or "
                "correlation; leave that metric out, or add models"
            )
    standard: Floats = (values - values.mean(axis=0)) / values.std(axis=0)
    return standard


def _add_dimension(previous: Floats, distances: Floats) -> Floats:
    """Return the best map found in one dimension more.

    SMACOF finds a local minimum, here from classical scaling. The previous map competes too, so
    that stress never rises with the dimension.
    """
    n_dimensions = previous.shape[1] + 1
    candidates = [np.pad(previous, ((0, 0), (0, 1)))]
    if _stress(candidates[0], distances) > _NEGLIGIBLE:
        unit = distances.max()
        start = _classical_scaling(distances / unit, n_dimensions)
        points, _ = smacof(
            distances / unit, n_components=n_dimensions, init=start, n_init=1, eps=1e-9
        )
        candidates.append(points * unit)
    return min(candidates, key=lambda points: _stress(points, distances))


def _classical_scaling(distances: Floats, n_dimensions: int) -> Floats:
    centring = np.eye(len(distances)) - 1 / len(distances)
    variances, axes = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    points: Floats = (axes * np.sqrt(np.maximum(variances, 0)))[:, -n_dimensions:]
    return points


def _stress(points: Floats, distances: Floats) -> float:
    size = np.linalg.norm(distances)
    return float(np.linalg.norm(squareform(pdist(points)) - distances) / size) if size else 0.0


def _aligned(points: Floats) -> Floats:
    """Turn a map onto its principal axes, with each one's farthest point on the positive side."""
    directions, sizes, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    farthest = directions[np.abs(directions).argmax(axis=0), np.arange(len(sizes))]
    aligned: Floats = directions * sizes * np.sign(farthest)
    return aligned
