"""Comparing models, families and metrics on one scale. Results are arrays with names."""

from ensel.analysis._families import family_scores, family_weights
from ensel.analysis._metric_space import MetricMap, metric_correlations, metric_map
from ensel.analysis._normalized import METRICS, normalized_scores
from ensel.analysis._table import Table

__all__ = [
    "METRICS",
    "MetricMap",
    "Table",
    "family_scores",
    "family_weights",
    "metric_correlations",
    "metric_map",
    "normalized_scores",
]

# Pickles name the public module, so that the private ones are free to move.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
