"""What people fit to a raw table when they tune nothing."""

from typing import Any, Self

import lightgbm
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import KFold, StratifiedKFold


def stock_boosting(has_classes: bool) -> Any:
    kind = HistGradientBoostingClassifier if has_classes else HistGradientBoostingRegressor
    return kind(random_state=0)


class LightGBMFolds:
    """The mean of five LightGBM models, each stopped early on the fold that it did not train on."""

    def __init__(self, has_classes: bool) -> None:
        self.has_classes = has_classes

    def fit(self, X: Any, y: Any) -> Self:
        kind = lightgbm.LGBMClassifier if self.has_classes else lightgbm.LGBMRegressor
        folds = (StratifiedKFold if self.has_classes else KFold)(5, shuffle=True, random_state=0)
        self.models = [
            kind(n_estimators=5000, learning_rate=0.05, n_jobs=1, verbose=-1).fit(
                X.iloc[train],
                y.iloc[train],
                eval_set=[(X.iloc[test], y.iloc[test])],
                callbacks=[lightgbm.early_stopping(50, verbose=False)],
            )
            for train, test in folds.split(X, y)
        ]
        return self

    def predict(self, X: Any) -> Any:
        return np.mean([model.predict(X) for model in self.models], axis=0)

    def predict_proba(self, X: Any) -> Any:
        return np.mean([model.predict_proba(X) for model in self.models], axis=0)
