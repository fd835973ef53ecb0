"""What the survival models share: a score for their risks."""

from typing import Any

from numpy.typing import ArrayLike

from ensel import metrics


class SurvivalModel:
    """An estimator whose ``y`` is a structured array of (event, time), and that predicts risks."""

    def score(self: Any, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the concordance: the share of pairs in which the earlier event has more risk."""
        return metrics.concordance(y, self.predict(X), sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.required = True
        return tags
