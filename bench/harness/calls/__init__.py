"""Every public call and command, each with what it is measured against."""

from collections.abc import Callable, Iterator

from . import evidence, fits, routes, scores, training
from .call import Call
from .inputs import Inputs

TOPICS: dict[str, Callable[[Inputs], Iterator[Call]]] = {
    "fits": fits.of_recipes,
    "ensembles": fits.of_ensembles,
    "forecasts": fits.of_forecasts,
    "evidence": evidence.of_validation,
    "baselines": evidence.of_baselines,
    "plots": evidence.of_analysis_and_plots,
    "metrics": scores.of_metrics,
    "calibrators": scores.of_calibrators,
    "hosts": routes.of_hosts,
    "C": routes.of_c,
    "commands": routes.of_commands,
    "estimators": training.of_estimators,
    "bundling": training.of_bundling,
    "compression": training.of_compression,
}
