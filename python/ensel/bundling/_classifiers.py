"""What the classifiers share: labels and columns from probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from ensel._inputs.arguments import Floats


class Classifier(ClassifierMixin):
    """A classifier that predicts its most probable class."""

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's most probable class."""
        return self._labels(self.predict_proba(X))

    def _labels(self, probabilities: Floats) -> NDArray[Any]:
        labels: NDArray[Any] = self.classes_[probabilities.argmax(axis=1)]
        return labels


class TwoClassClassifier(Classifier):
    """A classifier that refuses more than two classes."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def two_columns(positive: Floats) -> Floats:
    """Return both classes' probabilities, given the positive one's."""
    return np.column_stack([1 - positive, positive])
