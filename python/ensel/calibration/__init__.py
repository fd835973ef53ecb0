"""Maps from one model's scores to calibrated probabilities or values."""

from ensel.calibration._isotonic import Isotonic
from ensel.calibration._pav import pav
from ensel.calibration._platt import Platt

__all__ = ["Isotonic", "Platt", "pav"]

# Pickles name the public module, so that the private ones are free to move.
Isotonic.__module__ = Platt.__module__ = pav.__module__ = __name__
