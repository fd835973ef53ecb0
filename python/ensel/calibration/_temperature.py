"""Calibration by dividing every logit by one number."""

from ensel._core import calibration as native
from ensel._inputs.arguments import check_flag
from ensel.calibration._calibrator import Calibrator


class Temperature(Calibrator):
    """Temperature scaling: ``softmax(logits / T)``, which keeps the order of a row's classes.

    ``T`` minimises the log loss, within 1e-6 to 1e6. A model that is worse than chance gets the
    highest, and so nearly uniform probabilities.

    Parameters
    ----------
    from_logits : bool, default False
        Whether the scores are logits (for one column, log-odds). If not, they are probabilities,
        which count as at least 1e-15.
    n_jobs : int, optional
        The most threads to use; by default, every usable CPU. No result depends on it.

    Attributes
    ----------
    temperature_ : float
        ``T``. Above 1, the model was too sure of itself.
    classes_ : ndarray
        The classes in order.

    Examples
    --------
    >>> model = Temperature().fit([0.9, 0.9, 0.9, 0.9], [1, 1, 1, 0])
    >>> round(model.temperature_, 4), model.predict([0.1, 0.9]).round(4).tolist()
    (2.0, [0.25, 0.75])
    """

    def __init__(self, from_logits: bool = False, *, n_jobs: int | None = None) -> None:
        self.from_logits = from_logits
        super().__init__(n_jobs=n_jobs)

    @property
    def temperature_(self) -> float:
        """The fitted ``T``."""
        return float(self._fitted_maps()[0]["temperature"])

    def _options(self) -> native.Options:
        from_logits = check_flag("from_logits", self.from_logits)
        scores = native.Scores.plain if from_logits else native.Scores.probabilities
        return native.Options(native.Method.temperature, scores)

    def _need_for_probabilities(self) -> tuple[str, str] | None:
        return None if self.from_logits else ("Temperature", "for logits, set from_logits=True")
