"""The models of a preset of `ensel.library`, as the members of an estimator."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensel._inputs.arguments import Floats
from ensel._pickles import stored
from ensel.library import Library
from ensel.sklearn._member import Member


def with_all_columns(library: Library, predictions: dict[str, Any]) -> dict[str, Floats]:
    """Return the library's predictions with a column for the first of two classes too."""
    if library.classes is None or len(library.classes) > 2:
        return predictions
    positives = {name: values.astype(np.float64) for name, values in predictions.items()}
    return {name: np.column_stack([1 - values, values]) for name, values in positives.items()}


def members_of(library: Library, names: Iterable[str]) -> dict[str, Member]:
    """Return these models of the library as members."""
    return {name: Member([LibraryModel(library, name)], library.classes, None) for name in names}


@stored("ensel.sklearn.LibraryModel")
@dataclass(frozen=True, eq=False)
class LibraryModel:
    """One model of a library, with the methods by which a `Member` reads an estimator."""

    library: Library
    name: str

    @property
    def classes_(self) -> NDArray[Any] | None:
        return self.library.classes

    def predict(self, X: Any) -> Floats:
        return with_all_columns(self.library, self.library.predict(X, [self.name]))[self.name]

    predict_proba = predict
