"""scikit-learn estimators that select an ensemble, or calibrate a classifier."""

from ensel._pickles import publish as _publish
from ensel.sklearn._calibrated import CalibratedClassifier
from ensel.sklearn._ensembles import EnsembleSelectionClassifier, EnsembleSelectionRegressor
from ensel.sklearn._member import Member

__all__ = [
    "CalibratedClassifier",
    "EnsembleSelectionClassifier",
    "EnsembleSelectionRegressor",
    "Member",
]

_publish(__name__)
