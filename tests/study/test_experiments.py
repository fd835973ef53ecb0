"""The experiments, against the same steps taken by hand on a made-up library."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ensel
from ensel.analysis import Table
from ensel.calibration import Platt
from ensel.study._calibration_size import compare_calibrators
from ensel.study._likelihood import compare_losses
from ensel.study._pool import Pool
from ensel.study._selection import run_draw
from ensel.study._summary import TaskResults, summarise

ROWS = slice(200, 400)


def make_pool(n_rows, link):
    random = np.random.default_rng(0)
    y = (random.random(n_rows) < 0.4).astype(np.int8)
    margins = (2 * y - 1) * np.linspace(0.3, 1, 20)[:, None] + random.normal(size=(20, n_rows))
    return Pool((1 / (1 + np.exp(-link(margins)))).astype(np.float32), y, ["odd", "even"] * 10)


@pytest.fixture(scope="module")
def pool():
    return make_pool(800, lambda margins: margins)


@pytest.fixture(scope="module")
def draws(pool):
    return [run_draw(pool, rows, steps=10, seed=3) for rows in (ROWS, slice(0, 200))]


def test_every_table_scores_the_other_rows_on_one_scale(pool, draws):
    p, y = pool.predictions.T[ROWS], pool.y[ROWS]
    p_test, y_test = np.delete(pool.predictions.T, ROWS, axis=0), np.delete(pool.y, ROWS)

    def lead(blend):
        return y_test.std() - ensel.metrics.rmse(y_test, blend)

    def selected(**options):
        return ensel.select(p, y, "rmse", steps=10, random_state=3, **options).predict(p_test)

    errors = ensel.score_models(p, y, "rmse")
    best, odd = errors.argmin(), 2 * errors[::2].argmin()
    expected = {
        ("guards", "none"): selected(replace=False),
        ("guards", "only pruning"): selected(replace=False, keep=0.2),
        ("methods_raw", "selection"): selected(init="auto", keep=0.2, bags=20),
        ("methods_platt", "selection"): selected(
            init="auto", keep=0.2, bags=20, calibrate=Platt(logit="auto")
        ),
        ("methods_platt", "auto_select"): ensel.auto_select(p, y, "rmse", random_state=3).predict(
            p_test
        ),
        ("methods_raw", "average"): p_test.mean(axis=1),
        ("methods_raw", "best"): p_test[:, best],
        ("methods_platt", "best"): Platt(logit=True).fit(p[:, best], y).predict(p_test[:, best]),
        ("families", "odd, raw"): p_test[:, odd],
    }
    unit = lead(p_test[:, -1]) / draws[0]["models"][19, "rmse"]
    for (table, row), blend in expected.items():
        assert draws[0][table][row, "rmse"] == pytest.approx(lead(blend) / unit, abs=1e-5), row


def test_the_summary_averages_by_name_over_tasks_and_draws(draws):
    flipped = {
        name: Table(table.values[::-1], table.rows[::-1], table.columns)
        for name, table in draws[1].items()
    }
    long, short = Table([[1], [2]], [32, 64], ["raw"]), Table([[3]], [32], ["raw"])
    tables = summarise(
        {"a": TaskResults(draws, long, short), "b": TaskResults([draws[0], flipped], short, long)}
    )

    def by_draw(name, row):
        return np.array(
            [np.mean([draw[name][row, metric] for metric in draw[name].columns]) for draw in draws]
        )

    last = by_draw("guards", "all") - by_draw("guards", "all but bagging")
    alone = by_draw("guards", "only pruning") - by_draw("guards", "none")
    for table, row, column, expected in [
        ("gains", "bagging, last", "mean", last.mean()),
        ("gains", "bagging, last", "sd", last.std(ddof=1)),
        ("gains", "pruning, alone", "mean", alone.mean()),
        ("calibration", "odd", "isotonic", by_draw("families", "odd, isotonic").mean()),
        ("tasks", "stack", "b", by_draw("methods_platt", "stack").mean()),
    ]:
        assert tables[table][row, column] == pytest.approx(expected)
    assert_allclose(tables["weights"].values[:, :-1].sum(axis=0), 1)
    assert tables["calibration_size"].values.tolist() == tables["losses"].values.tolist() == [[2]]


def test_isotonic_overtakes_platt_once_there_are_rows_to_learn_an_odd_shape():
    table = compare_calibrators(make_pool(4200, lambda margins: np.exp(margins) / 4), seed=0)
    assert table.rows == (32, 64, 128, 256, 512, 1024, 2048)
    assert table[2048, "isotonic"] < table[2048, "platt"] < table[2048, "raw"]
    assert table[32, "isotonic wins"] < 0.5 < table[2048, "isotonic wins"]


def test_each_familys_model_is_chosen_and_scaled_on_the_first_rows_and_scored_on_the_rest(pool):
    table = compare_losses(pool, 200)
    y, y_test, odd = pool.y[:200], pool.y[200:], pool.predictions[::2]
    scaled = np.array([Platt(logit=True).fit(model[:200], y).predict(model) for model in odd])
    for row, models in {"odd, raw": odd, "odd, platt": scaled}.items():
        for metric, pick in (("log_loss", min), ("roc_auc", max)):
            score = getattr(ensel.metrics, metric)
            best = pick(models, key=lambda model, score=score: score(y, model[:200]))
            assert table[row, metric] == pytest.approx(score(y_test, best[200:]), abs=1e-6)


def test_auto_select_is_scored_by_its_own_decisions():
    weak = make_pool(800, lambda margins: margins)
    weak = Pool(weak.predictions[:3], weak.y, ["odd", "even", "odd"])
    p, y = weak.predictions.T[ROWS], weak.y[ROWS]
    p_test, y_test = np.delete(weak.predictions.T, ROWS, axis=0), np.delete(weak.y, ROWS)
    decided = ensel.auto_select(p, y, "f1", random_state=3).decide(p_test)
    ratio = ensel.metrics.f1(y_test, decided) / ensel.metrics.f1(y_test, p_test.mean(axis=1))
    draw = run_draw(weak, ROWS, steps=2, seed=3)
    average = draw["methods_raw"]["average", "f1"]
    assert draw["methods_platt"]["auto_select", "f1"] == pytest.approx(ratio * average)
