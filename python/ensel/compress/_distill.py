"""Training a small model on a large one's predictions."""

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ensel import Metric, score_models
from ensel._inputs.arguments import (
    Floats,
    Seed,
    as_seed,
    check_choice,
    check_count,
    check_same_index,
)
from ensel._inputs.metric import as_metric
from ensel._tables import Columns, read_columns
from ensel.compress._features import Features, Matrix
from ensel.compress._generators import munge, smear
from ensel.compress._net import train_net
from ensel.compress._report import Report, measure, pickled_size
from ensel.compress._student import Student
from ensel.compress._teacher import Teacher
from ensel.compress._tree import train_tree

_BATCH_ROWS = 10_000
_N_SAMPLES = 100_000
_HIDDEN_LAYERS = (128, 128)
_EPOCHS = 30
_MAX_LEAVES = 1_000


def distill(
    teacher: Any,
    X: Any,
    *,
    student: Literal["net", "tree"] = "net",
    n_samples: int | None = None,
    generator: Callable[..., Any] | None = None,
    unlabeled: Any = None,
    hidden_layers: Sequence[int] | None = None,
    epochs: int | None = None,
    max_leaves: int | None = None,
    X_test: Any = None,
    y_test: ArrayLike | None = None,
    metric: str | Metric | None = None,
    classes: ArrayLike | None = None,
    categorical: Iterable[Hashable] | None = None,
    random_state: Seed = 0,
) -> Student:
    """Train a small net or tree on the teacher's predictions for ``X`` and for many more rows.

    Parameters
    ----------
    teacher : fitted model or function
        Its ``predict_proba`` is used, or else its ``predict``. A function of the rows returns one
        column of probabilities a class, or one value a row.
    X : array or frame of shape (samples, features)
        Real rows as the teacher takes them, usually those that it was trained on.
    student : {"net", "tree"}, default "net"
        A neural net, or a born-again tree.
    n_samples : int, optional
        The synthetic rows to make: by default 100,000, or none if ``unlabeled`` is given.
    generator : function, optional
        What makes them: by default `munge` for a net and `smear` for a tree. Set its options with
        ``functools.partial``.
    unlabeled : array or frame, optional
        More real rows to learn from.
    hidden_layers : sequence of int, default (128, 128)
        For a net: the units in each hidden layer.
    epochs : int, default 30
        For a net: the passes over the rows.
    max_leaves : int, default 1000
        For a tree: the most leaves.
    X_test, y_test : optional
        Rows that the teacher has not seen, and their labels or values, for the report's scores.
    metric : str or ensel.Metric, optional
        For those scores: by default "log_loss" for classes and "rmse" for values.
    classes : array-like, optional
        The labels, for a teacher without ``classes_``. With two, one value a row is the
        probability of the last.
    categorical : list, optional
        Columns whose numbers are only codes: a frame's by name, an array's by position.
    random_state : int, Generator, RandomState or None, default 0
        The seed.

    Returns
    -------
    Student
        With ``predict``, ``predict_proba`` and a ``report`` of size, speed and score.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> forest = RandomForestClassifier(random_state=0).fit(X, y)
    >>> small = distill(forest, X, n_samples=5000, hidden_layers=[16], epochs=5)
    >>> small, small.predict(X[::50]).tolist()
    (<Student: a 4-16-3 net>, [0, 1, 2])
    """
    seed = as_seed(random_state)
    train = _trainer(student, hidden_layers, epochs, max_leaves, seed)
    if isinstance(categorical, Iterator):
        categorical = list(categorical)
    rows = read_columns("X", X)
    features = Features(rows, categorical, standardise=student == "net")
    oracle = Teacher(teacher, classes, rows)
    test = _Test(features, oracle, X_test, y_test, metric)

    batches = [rows.blocks(_BATCH_ROWS)]
    if unlabeled is not None:
        batches.append(features.read("unlabeled", unlabeled).blocks(_BATCH_ROWS))
    if n_samples is None:
        n_samples = _N_SAMPLES if unlabeled is None else 0
    if check_count("n_samples", n_samples, 0, 10**9) > 0:
        if generator is None:
            generator = munge if student == "net" else smear
        batches.append(_synthetic(generator, features, rows, n_samples, categorical, seed))
    elif generator is not None:
        raise ValueError("generator does not apply without synthetic rows; give n_samples above 0")

    inputs, targets = _label(chain(*batches), features, oracle)
    model = train(inputs, targets, oracle.classes is not None)
    small = Student(features, model, oracle)
    small.report = test.report(small, rows)
    return small


def _trainer(
    student: str, hidden_layers: Any, epochs: int | None, max_leaves: int | None, seed: int
) -> Callable[[Matrix, Floats, bool], Any]:
    """Check the student's options, and return ``train(inputs, targets, are_probabilities)``."""
    is_net = check_choice("student", student, ("net", "tree")) == "net"
    for_net, for_tree = (
        {"hidden_layers": hidden_layers, "epochs": epochs},
        {"max_leaves": max_leaves},
    )
    for name, value in (for_tree if is_net else for_net).items():
        if value is not None:
            raise ValueError(f"{name} does not apply with student={student!r}; leave it out")
    if not is_net:
        leaves = check_count(
            "max_leaves", _MAX_LEAVES if max_leaves is None else max_leaves, 2, 10**7
        )
        return functools.partial(train_tree, max_leaves=leaves, seed=seed)
    layers = _HIDDEN_LAYERS if hidden_layers is None else hidden_layers
    if not isinstance(layers, Iterable):
        raise TypeError(f"hidden_layers must list each layer's units, as in [64]; got {layers!r}")
    return functools.partial(
        train_net,
        hidden_layers=tuple(check_count("each of hidden_layers", n, 1, 16_384) for n in layers),
        epochs=check_count("epochs", _EPOCHS if epochs is None else epochs, 1, 100_000),
        seed=seed,
    )


def _synthetic(
    generator: Any, features: Features, rows: Columns, n_samples: int, categorical: Any, seed: int
) -> Iterator[Columns]:
    if not callable(generator):
        raise TypeError(f"generator must be a function such as compress.munge; got {generator!r}")
    if getattr(generator, "keywords", {}).keys() & {"batch_size", "categorical", "random_state"}:
        raise ValueError(
            "generator must not fix batch_size, categorical or random_state, which distill sets"
        )
    batches = generator(
        rows.data, n_samples, categorical=categorical, batch_size=_BATCH_ROWS, random_state=seed
    )
    return (features.read("the synthetic rows", batch) for batch in batches)


def _label(
    batches: Iterable[Columns], features: Features, oracle: Teacher
) -> tuple[Matrix, Floats]:
    inputs, targets = zip(*((features.encode(b), oracle.label(b)) for b in batches), strict=True)
    return np.concatenate(inputs), np.concatenate(targets)


class _Test:
    """Scores the teacher at once, so that a mistake in the test set costs no training."""

    def __init__(
        self, features: Features, oracle: Teacher, X: Any, y: Any, metric: str | Metric | None
    ) -> None:
        if (X is None) != (y is None):
            raise ValueError("X_test and y_test go together; give both or neither")
        if X is None and metric is not None:
            raise ValueError("metric does not apply without X_test and y_test; give them")
        if metric is None:
            metric = "rmse" if oracle.classes is None else "log_loss"
        self._oracle, self._y, self._metric = oracle, y, as_metric(metric)
        self._rows = None if X is None else features.read("X_test", X)
        self._teacher_score = None
        if self._rows is not None:
            if np.shape(y)[:1] != (self._rows.n_rows,):
                raise ValueError(
                    f"X_test has {self._rows.n_rows} rows, but y_test has shape {np.shape(y)}"
                )
            check_same_index(X_test=X, y_test=y)
            _, predictions = _label(self._rows.blocks(_BATCH_ROWS), features, oracle)
            self._teacher_score = self._score(predictions)

    def _score(self, predictions: Floats) -> float:
        classes = self._oracle.classes
        if classes is not None and predictions.ndim == 1:
            predictions = np.column_stack([1 - predictions, predictions])
        return float(score_models([predictions], self._y, self._metric, classes=classes)[0])

    def report(self, student: Student, training_rows: Columns) -> Report:
        oracle, timed = self._oracle, self._rows or training_rows
        predict = student.predict if oracle.classes is None else student.predict_proba
        score = None if self._rows is None else self._score(predict(self._rows.data))
        size = None if oracle.is_function else pickled_size(oracle.model)
        return Report(
            teacher=measure(size, oracle.call, timed, self._teacher_score),
            student=measure(pickled_size(student), predict, timed, score),
            metric=None if self._rows is None else self._metric.name,
        )
