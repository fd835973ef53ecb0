"""A small neural net: trained by scikit-learn on soft targets, then kept as bare weights."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from ensel._inputs.arguments import Floats
from ensel._pickles import stored
from ensel.compress._features import Matrix

_BATCH_ROWS = 256
_MIN_STEPS = 100  # An epoch over few rows repeats them, to take at least this many steps.
# Adam's step size in each stage, and the share of the epochs that is done by the stage's end.
_STAGES = ((5e-3, 0.6), (1.5e-3, 0.8), (4e-4, 0.93), (1e-4, 1.0))


@stored("ensel.compress.Net")
@dataclass(frozen=True, eq=False)
class Net:
    """Layers of rectified linear units, and an output of values or of probabilities."""

    weights: list[Matrix]
    biases: list[Matrix]
    output: str  # "identity", "logistic" or "softmax"
    offset: float
    scale: float

    def predict(self, features: Matrix) -> Floats:
        """Return one value, P(positive) or row of class probabilities for each row."""
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            features = features @ weights
            features += biases
            np.maximum(features, 0, out=features)
        outputs = (features @ self.weights[-1] + self.biases[-1]).astype(np.float64)
        if self.output == "softmax":
            return np.asarray(softmax(outputs, axis=1))
        if self.output == "logistic":
            return np.asarray(expit(outputs[:, 0]))
        return self.offset + self.scale * outputs[:, 0]


def train_net(
    features: Matrix,
    targets: Floats,
    are_probabilities: bool,
    hidden_layers: tuple[int, ...],
    epochs: int,
    seed: int,
) -> Net:
    """Fit probabilities by cross-entropy, or values by squared error."""
    output, offset, scale = "softmax" if targets.ndim == 2 else "logistic", 0.0, 1.0
    if not are_probabilities:
        output, offset, scale = "identity", float(targets.mean()), float(targets.std())
    scaled = ((targets - offset) / (scale or 1)).astype(np.float32)
    if len(features) < _MIN_STEPS * _BATCH_ROWS:
        repeated = np.tile(np.arange(len(features)), -(-_MIN_STEPS * _BATCH_ROWS // len(features)))
        features, scaled = features[repeated], scaled[repeated]

    model = MLPRegressor(
        hidden_layer_sizes=hidden_layers,
        batch_size=_BATCH_ROWS,
        max_iter=1,
        n_iter_no_change=epochs,
        warm_start=True,
        random_state=np.random.RandomState(seed),
    )
    _fit(model, features[:_BATCH_ROWS], scaled[:_BATCH_ROWS])
    # MLPClassifier refuses soft targets. The regressor propagates output minus target, which
    # behind a logistic or softmax output is the gradient of cross-entropy.
    model.out_activation_ = output
    done = 0
    for step_size, share in _STAGES:
        if (count := round(share * epochs) - done) > 0:
            _fit(model.set_params(learning_rate_init=step_size, max_iter=count), features, scaled)
            done += count
    return Net(_flushed(model.coefs_), _flushed(model.intercepts_), output, offset, scale)


def _fit(model: MLPRegressor, features: Matrix, targets: Matrix) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn turns Ctrl-C into a warning, after which the next stage would start.
        warnings.filterwarnings("error", "Training interrupted", UserWarning)
        try:
            model.fit(features, targets)
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise


def _flushed(arrays: list[Matrix]) -> list[Matrix]:
    """Zero the weights of dead units, which decay into subnormal floats that are slow to use."""
    return [np.where(np.abs(array) < 1e-15, np.float32(0), array) for array in arrays]
