"""Calibration by the best monotone function of the scores."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from ensel._core import calibration as native
from ensel._inputs.arguments import Floats, as_array, check_flag
from ensel.calibration._calibrator import Calibrator


class Isotonic(Calibrator):
    """Isotonic regression: the monotone function of the scores with least squared error.

    Rows with equal scores are pooled, then adjacent violators, into blocks that share one
    value. The function is constant beyond the fitted scores. More than two classes are fitted
    one against the rest, and the results scaled to sum to 1.

    With one column of scores, numbers in ``y`` are taken literally unless ``classes`` is given.

    Parameters
    ----------
    increasing : bool, default True
        Whether the function rises or falls with the score.
    interpolation : {"linear", "step", "centered"}, default "linear"
        "linear" is flat within a block and joins blocks by straight lines, as scikit-learn does.
        "step" holds a block's value until the next block starts. "centered" joins the blocks'
        weighted mean scores by straight lines, which keeps the order of the scores between them.
    n_jobs : int, optional
        The most threads to use; by default, every usable CPU. No result depends on it.

    Attributes
    ----------
    knots_, values_ : ndarray of shape (knots,)
        The rising scores at which the function bends or jumps, and its value at each. For more
        than two classes, a list with one array a class.
    classes_ : ndarray or None
        The classes in order, or None if ``y`` was taken as numbers.

    Examples
    --------
    >>> Isotonic().fit([1, 2, 3, 4], [0, 1, 0, 1]).predict([1, 2.5, 3.5, 9]).tolist()
    [0.0, 0.5, 0.75, 1.0]
    """

    def __init__(
        self,
        increasing: bool = True,
        interpolation: Literal["linear", "step", "centered"] = "linear",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.increasing = increasing
        self.interpolation = interpolation
        super().__init__(n_jobs=n_jobs)

    @property
    def knots_(self) -> Any:
        """The rising scores at which the function bends or jumps."""
        return self._field("knots")

    @property
    def values_(self) -> Any:
        """The function's value at each knot."""
        return self._field("values")

    def _field(self, name: str) -> Floats | list[Floats]:
        arrays: list[Floats] = [curve[name] for curve in self._fitted_maps()]
        return arrays[0] if len(arrays) == 1 else arrays

    def _options(self) -> native.Options:
        forms = native.Interpolation.__members__
        if not isinstance(self.interpolation, str) or self.interpolation not in forms:
            raise ValueError(
                f"interpolation must be one of {', '.join(map(repr, forms))}; "
                f"got {self.interpolation!r}"
            )
        return native.Options(
            native.Method.isotonic,
            increasing=check_flag("increasing", self.increasing),
            interpolation=forms[self.interpolation],
        )

    def _takes_as_values(self, y: ArrayLike) -> bool:
        if str(getattr(y, "dtype", "")) == "category":
            return False
        array = as_array("y", y)
        if array.dtype.kind == "O":
            return not any(isinstance(value, str | bytes) for value in array.flat)
        return array.dtype.kind not in "SUT"
