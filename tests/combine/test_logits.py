"""The baselines and `score_models` take the logits that `blend` takes."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.metrics import log_loss

import ensel
from ensel import combine


def checkpoints(form):
    """Return two models' logits in this form, their probabilities, and the labels."""
    random = np.random.default_rng(0)
    truth = 2 * random.normal(size=(600, 4 if form == "classes" else 2))
    y = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
    logits = {"early": truth + 2 * random.normal(size=truth.shape), "late": truth}
    chances = {name: softmax(own, axis=1) for name, own in logits.items()}
    if form == "one column":
        logits = {name: own[:, 1] - own[:, 0] for name, own in logits.items()}
        chances = {name: own[:, 1] for name, own in chances.items()}
    return logits, chances, y


@pytest.mark.parametrize("form", ["one column", "pair", "classes"])
def test_the_best_checkpoint_is_found_and_gives_probabilities(form):
    logits, chances, y = checkpoints(form)
    with pytest.warns(UserWarning, match="'early' gives logits"):
        scores = ensel.score_models(logits, y, "log_loss")
    assert scores[1] == pytest.approx(log_loss(y, chances["late"]), rel=0.01)

    best = pickle.loads(pickle.dumps(combine.best(logits, y, "log_loss")))
    assert best.members == ("late",)
    predicted = best.predict({"late": logits["late"]})
    assert_allclose(predicted, chances["late"], atol=0.06)
    assert [best.score, ensel.metrics.log_loss(y, predicted)] == pytest.approx([scores[1]] * 2)


def test_probabilities_beside_logits_stay_as_they_are():
    logits, chances, y = checkpoints("one column")
    mixed = np.column_stack([chances["early"], logits["late"]])
    with pytest.warns(UserWarning, match="model 1 gives logits"):
        scores = ensel.score_models(mixed, y, "log_loss")
    assert scores[0] == pytest.approx(log_loss(y, chances["early"]))
    mean = (chances["early"] + chances["late"]) / 2
    assert_allclose(combine.average(mixed, y, "log_loss").predict(mixed), mean, atol=0.03)


def test_compare_skips_only_the_selections():
    logits, _, y = checkpoints("one column")
    comparison = combine.compare(logits, y, "log_loss", cv=2)
    assert set(comparison.skipped) == {"auto_select", "select", "rank_average", "partition"}
    assert comparison.gains["average"].high < 0


@pytest.mark.parametrize("call", [ensel.score_models, combine.best])
def test_a_stray_value_among_probabilities_is_still_refused(call):
    _, chances, y = checkpoints("one column")
    chances["late"][3] = -9
    with pytest.raises(ValueError, match="holds -9 at row 3"):
        call(chances, y, "log_loss")
