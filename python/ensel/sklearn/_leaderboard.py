"""How each candidate did, and what it cost."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ensel import Ensemble, score_models
from ensel._inputs.metric import as_metric
from ensel.sklearn._lineup import Lineup


def leaderboard(
    lineup: Lineup, ensemble: Ensemble, targets: Mapping[str, Any], n_jobs: int | None
) -> dict[str, dict[str, float]]:
    """Return each column by candidate, best first. One that selection dropped scores NaN."""
    usable = {name: own for name, own in lineup.predictions.items() if np.isfinite(own).all()}
    scores = dict(zip(usable, score_models(usable, **targets, n_jobs=n_jobs).tolist(), strict=True))
    is_gain = as_metric(targets["metric"]).greater_is_better
    names = sorted(scores, key=scores.__getitem__, reverse=is_gain)
    names += [name for name in lineup.predictions if name not in scores]
    weights = ensemble.members
    return {
        "score": {name: scores.get(name, np.nan) for name in names},
        "weight": {name: weights.get(name, 0.0) for name in names},
        "fit_time": {name: lineup.seconds[name][0] for name in names},
        "predict_time": {name: lineup.seconds[name][1] for name in names},
    }
