"""The line-up of candidates, the user's own and a preset's, from their training to the members."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ensel._inputs.arguments import Floats, are_probabilities
from ensel._output.progress import Progress
from ensel._training.data import Data
from ensel._training.deadline import Deadline
from ensel._training.progress import ProgressBar
from ensel.library import Library
from ensel.library._build import fit_recipes, refit
from ensel.library._inputs import read_recipes
from ensel.library._schema import Schema
from ensel.sklearn._member import Member
from ensel.sklearn._preset import members_of, with_all_columns
from ensel.sklearn._training import fit_folds, member_from, refit_models


class Lineup:
    """After `train`, it has the held-out predictions and the times of those that finished."""

    def __init__(self, candidates: Mapping[str, Any], preset: str | None, data: Data) -> None:
        self._candidates, self._data = candidates, data
        self._schema = None if preset is None else Schema.of(data.X)
        self._recipes = [] if preset is None else read_recipes(preset, None, data)
        self._members: dict[str, Member] = {}
        self._library: Library | None = None
        self._bounds = -np.inf, np.inf
        self.names = [*candidates, *(name for recipe in self._recipes for name in recipe.names)]
        for name in candidates.keys() & self.names[len(candidates) :]:
            raise ValueError(f"estimators: the preset also has a model {name!r}; rename yours")
        self.predictions: dict[str, Floats] = {}
        self.seconds: dict[str, tuple[float, float]] = {}  # To fit, and to predict those rows.

    def train(
        self,
        n_jobs: int | None,
        deadline: Deadline,
        progress: Progress,
        bounds: tuple[float, float],
    ) -> None:
        """Fit in every fold while there is time. No prediction leaves ``bounds``."""
        data, bar = replace(self._data, deadline=deadline), ProgressBar(len(self.names), progress)
        for name, folds in fit_folds(self._candidates, data, n_jobs, bar).items():
            self._members[name], self.predictions[name] = member_from(name, folds, data, n_jobs)
            self.seconds[name] = (
                sum(fold.fit_seconds for fold in folds),
                sum(fold.predict_seconds for fold in folds),
            )
        if self._schema is not None:
            library = fit_recipes(data, self._schema, self._recipes, None, n_jobs, bar)
            self.predictions |= with_all_columns(library, library.predictions)
            self.seconds |= library._seconds()
            self._library = library
        bar.finish()
        self._bounds = bounds
        if np.isfinite(bounds).any():
            self.predictions = {name: own.clip(*bounds) for name, own in self.predictions.items()}

    def keep_probabilities(self) -> None:
        """Hold new rows' predictions to 0 and 1, if the held-out ones pass for probabilities."""
        is_binary = np.isin(self._data.y, (0, 1)).all()
        if is_binary and all(map(are_probabilities, self.predictions.values())):
            self._bounds = max(self._bounds[0], 0), 1

    def keep(
        self, names: Collection[str], refits: bool, n_jobs: int | None
    ) -> tuple[dict[str, Member], Library | None]:
        """Return these members, and a library of those from the preset, if there is one."""
        data = self._data
        own = {name: self._candidates[name] for name in names if name in self._candidates}
        members = {name: self._members[name] for name in own}
        if refits:
            for name, model in refit_models(own, data, n_jobs).items():
                members[name] = replace(members[name], models=[model])
        library = self._library
        if library is not None:
            library = library.keep([name for name in names if name not in own])
            library = refit(library, data, n_jobs) if refits else library
            members |= members_of(library, library.names)
        low, high = self._bounds
        return {name: replace(members[name], _lowest=low, _highest=high) for name in names}, library
