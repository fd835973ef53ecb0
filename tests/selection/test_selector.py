"""The incremental engine, driven by a loop of the caller's own."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ensel
from ensel import reference
from support.oracle import assert_scores_close, select
from support.problems import CASES, LOSSES, MAIN_CASES, Case, make_problem, weights_for

pytestmark = pytest.mark.filterwarnings("ignore:.*calibration_error:UserWarning")


def make_selector(case, problem):
    weights = problem.sample_weight
    return ensel.Selector(problem.predictions, problem.y, case.metric, sample_weight=weights)


def score_of(case, problem, picks):
    blend = sum(problem.predictions[:, model] for model in picks) / len(picks)
    weights = problem.sample_weight
    return reference.score(problem.y, blend, case.name, sample_weight=weights, **case.options)


@pytest.fixture
def selector():
    """Five models whose solo errors are 3, 1, 2, 1 and 8."""
    return ensel.Selector(np.array([[3.0, 1.0, -2.0, -1.0, 8.0]]), [0.0], "rmse")


@pytest.mark.filterwarnings("ignore:the class probabilities in a row do not sum")
@pytest.mark.parametrize("case", CASES, ids=str)
def test_adding_the_best_each_time_is_select(case):
    problem = make_problem(case, style="tenths", weights=weights_for(case))
    expected = select(case, problem, steps=8)
    selector = make_selector(case, problem)
    for pick, score in zip(expected.order, expected.trajectory, strict=True):
        assert selector.best()[0] == pick
        selector.add(pick)
        assert selector.score == score


def test_a_score_foreseen_for_one_blend_is_not_given_for_another_of_its_size():
    selector = ensel.Selector([[0.0, 0.0], [2.0, 2.0], [8.0, 8.0]], [1.0, 1.0], "mae", model_axis=0)
    selector.add(0)
    selector.best(within=1e9)
    selector.remove(0)
    selector.add(2)
    selector.add(1)
    assert selector.score == 4


@pytest.mark.parametrize("case", CASES, ids=str)
def test_scores_follow_any_sequence_of_additions_and_removals(case):
    problem = make_problem(case, n_models=6, weights=weights_for(case))
    selector, picks = make_selector(case, problem), []
    for step, model in enumerate([3, 3, 0, 5, 3, 1, 0, 4, 5]):
        selector.best(within=1e9)  # Its scores are kept for the next move.
        if step in (4, 6, 8):
            selector.remove(model)
            del picks[len(picks) - 1 - picks[::-1].index(model)]
        else:
            selector.add(model)
            picks.append(model)
        expected = [score_of(case, problem, [*picks, candidate]) for candidate in range(6)]
        assert_scores_close(case, selector.scores(), expected)
        assert_scores_close(case, selector.score, score_of(case, problem, picks))
        assert_array_equal(selector.counts, np.bincount(picks, minlength=6))


@pytest.mark.parametrize(("n_rows", "n_models"), [(300, 140), (9_000, 12)])
@pytest.mark.parametrize("case", MAIN_CASES, ids=str)
def test_best_agrees_with_scores_after_arbitrary_moves(case, n_rows, n_models):
    rng = np.random.default_rng(0)
    selector = make_selector(case, make_problem(case, n_rows, n_models))
    for step in range(16):
        among = rng.permutation(n_models)[: n_models // 2] if step % 2 else np.arange(n_models)
        losses = selector.scores() * (1 if case.name in LOSSES else -1)
        within = [0.0, 0.0, 0.0031][step % 3]
        close = among[losses[among] <= losses[among].min() + within + 1e-13]
        found = selector.best(within=within, among=among if step % 2 else None)
        assert sorted(found) == sorted(close)
        assert (np.diff(losses[found]) >= -1e-13).all()
        if step % 5 == 4:
            selector.remove(rng.choice(np.flatnonzero(selector.counts)))
        else:
            selector.add(rng.integers(n_models) if step % 4 == 3 else found[0])


@pytest.mark.parametrize("name", ["rmse", "mae"])
def test_removing_a_model_leaves_no_rounding_behind(name):
    case = Case(name, "regression")
    problem = make_problem(case)
    problem.predictions[:, 0] *= 1e17
    visited, direct = make_selector(case, problem), make_selector(case, problem)
    for model in (1, 0, 2):
        visited.add(model)
        visited.best()
    visited.remove(0)
    for model in (1, 2):
        direct.add(model)
    assert_array_equal(visited.scores(), direct.scores())
    assert_array_equal(visited.best(), direct.best())


def test_remove_drops_the_latest_pick_of_that_model(selector):
    for model in (1, 2, 1, 3):
        selector.add(model)
    selector.remove(1)
    assert_array_equal(selector.ensemble().order, [1, 2, 3])


def test_an_empty_selector_has_no_score_and_rates_models_alone(selector):
    for _ in range(2):
        assert selector.score is None
        assert_array_equal(selector.counts, [0] * 5)
        assert_array_equal(selector.scores(), [3, 1, 2, 1, 8])
        selector.add(4)
        selector.remove(4)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, [1, 3]),
        ({"within": 1.0}, [1, 3, 2]),
        ({"within": np.inf}, [1, 3, 2, 0, 4]),
        ({"among": [4, 0, 2]}, [2]),
        ({"among": [3, 1]}, [1, 3]),
        ({"among": [4, 0, 2], "within": 1.5}, [2, 0]),
    ],
)
def test_best_lists_the_close_candidates_best_first(selector, arguments, expected):
    assert_array_equal(selector.best(**arguments), expected)


def test_ensemble_is_a_snapshot_of_the_picks(selector):
    for model in (1, 1, 2):
        selector.add(model)
    ensemble = selector.ensemble()
    selector.add(4)
    assert_allclose(ensemble.weights, [0, 2 / 3, 1 / 3, 0, 0])
    assert ensemble.score == 0


def test_a_selector_keeps_its_input_alive():
    case = Case("rmse", "regression")
    selector = make_selector(case, make_problem(case, 30_000, 4))
    gc.collect()
    expected = make_selector(case, make_problem(case, 30_000, 4, seed=1)).scores()
    assert not np.array_equal(selector.scores(), expected)
    assert_array_equal(
        selector.scores(), make_selector(case, make_problem(case, 30_000, 4)).scores()
    )


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda s: s.add(5), "model"),
        (lambda s: s.add(-1), "model"),
        (lambda s: s.add(1.5), "model"),
        (lambda s: s.remove(2), "model"),
        (lambda s: s.best(within=-1), "within"),
        (lambda s: s.best(within=np.nan), "within"),
        (lambda s: s.best(among=[0, 5]), "among|model"),
        (lambda s: s.best(among=[0.5]), "among|model"),
        (lambda s: s.ensemble(), "empty|add"),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(selector, call, named):
    with pytest.raises((ValueError, TypeError), match=named):
        call(selector)
    assert_array_equal(selector.scores(), [3, 1, 2, 1, 8])


def test_a_metric_that_calls_its_own_selector_is_refused():
    metric = ensel.Metric(lambda y, blended: meddle(), greater_is_better=True)

    def meddle():
        if selector is not None:
            selector.add(0)
        return 0.0

    selector = None
    selector = ensel.Selector(np.eye(2), [0, 1], metric)
    selector.add(1)
    with pytest.raises(RuntimeError, match="inside"):
        selector.scores()
    assert_array_equal(selector.counts, [0, 1])
