"""scikit-learn estimators that select an ensemble, or calibrate a classifier."""

from ensel.sklearn._calibrated import CalibratedClassifier
from ensel.sklearn._ensembles import EnsembleSelectionClassifier, EnsembleSelectionRegressor
from ensel.sklearn._member import Member

__all__ = [
    "CalibratedClassifier",
    "EnsembleSelectionClassifier",
    "EnsembleSelectionRegressor",
    "Member",
]

# Pickles name the public module, so that the private ones are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
