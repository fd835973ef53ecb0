"""The report and the notebook table, read back as a browser would."""

from html.parser import HTMLParser

import numpy as np
import pytest

import ensel
from ensel import plot
from support.targets import EACH_TARGET, make_inputs

RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=200)
P = 1 / (1 + np.exp(0.5 - Y[:, None] - RNG.normal(size=(200, 10))))
MARKUP = "<script>alert(1)</script> & $x$ 模型"


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.pictures, self.tables, self.text = set(), [], [], [], ""
        self.in_cell = False
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        if tag == "img":
            self.pictures.append(dict(attributes)["alt"])
        elif tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self.in_cell:
            self.tables[-1][-1][-1] += data


@pytest.fixture
def report(tmp_path):
    def write(ensemble, predictions, y, **options):
        plot.report(ensemble, predictions, y, tmp_path / "report.html", **options)
        return Page((tmp_path / "report.html").read_text("utf-8"))

    return write


def test_the_page_is_self_contained_and_names_stay_text(report):
    names = [f"{MARKUP}{i % 2}/{i}\udcff".replace("</", "<") for i in range(10)]
    y = np.array(["no", MARKUP])[Y]
    ensemble = ensel.select(P, y, "log_loss", names=names, classes=["no", MARKUP], steps=9)
    page = report(ensemble, P, y, metric="log_loss", scores={MARKUP: 0.25})
    assert "script" not in page.tags
    assert [link[:15] for link in page.links] == ["data:image/png;"] * 4
    validated, _, families, members = page.tables
    assert validated[1:] == [[MARKUP, "0.250000"]]
    assert {row[0] for row in families[1:]} == {name.partition("/")[0] for name in names}
    assert {row[0] for row in members[1:]} == {n[:-1] + r"\udcff" for n in ensemble.members}


def test_the_scores_are_right_and_said_to_flatter(report):
    p, weights = P[:, :4], np.arange(200) % 3
    ensemble = ensel.auto_select(p, Y, "auc", sample_weight=weights)
    page = report(ensemble, p, Y, metric="auc", sample_weight=weights)
    alone = ensel.score_models(p, Y, "auc", sample_weight=weights)
    average = ensel.metrics.roc_auc(Y, p.mean(axis=1), sample_weight=weights)
    scores, members = page.tables
    assert {label: float(score) for label, score in scores[1:]} == pytest.approx(
        {
            "ensemble": ensemble.score,
            f"best single model: {alone.argmax()}": alone.max(),
            "plain average": average,
        },
        rel=1e-5,
    )
    for name, weight, score in members[1:]:
        assert float(weight[:-1]) == pytest.approx(100 * ensemble.members[int(name)], abs=0.05)
        assert float(score) == pytest.approx(alone[int(name)], rel=1e-5)
    assert page.text.count("which flatter") == 3
    assert "higher is better" in page.text
    assert "no figure on this page estimates" in page.text


@pytest.mark.parametrize(
    ("predictions", "y", "metric", "has_calibration"),
    [
        (P * 50, Y * 40.0, "rmse", False),
        (P[:, :1], Y, "rmse", True),
        (P * 9 - 4, Y, "auc", False),
        (np.stack([P / 2, 1 - P, P / 2], axis=2), 1 + Y, "accuracy", True),
        (np.stack([P / 2, P], axis=2), Y, ensel.Metric("pinball", quantiles=[0.1, 0.9]), False),
    ],
    ids=["regression", "one model", "logits", "three classes", "quantiles"],
)
def test_only_probabilities_get_a_reliability_diagram(
    report, predictions, y, metric, has_calibration
):
    bags = 2 if predictions.shape[1] > 1 else 1
    page = report(ensel.select(predictions, y, metric, bags=bags), predictions, y, metric=metric)
    assert any("frequency" in picture for picture in page.pictures) == has_calibration
    assert any("pick" in picture for picture in page.pictures) == (bags == 1)


def test_a_dropped_model_is_left_out_of_the_comparison(report):
    p = np.column_stack([P[:, :3] * 50, np.full(200, np.nan)])
    with pytest.warns(UserWarning, match="NaN"):
        ensemble = ensel.select(p, Y, "mae", bags=2, on_invalid="drop")
    page = report(ensemble, p, Y, metric="mae")
    expected = ensel.metrics.mae(Y, p[:, :3].mean(axis=1))
    assert float(page.tables[0][-1][1]) == pytest.approx(expected, rel=1e-5)
    assert "NaN or inf: 1 model." in page.text


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [(Y[:9], None, "y has 9"), (Y, [0.5], "scores must be a dict"), (Y, {"a": "b"}, "a number")],
)
def test_a_failure_leaves_the_old_file(tmp_path, y, scores, message):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises((TypeError, ValueError), match=message):
        plot.report(ensel.select(P, Y, "brier"), P, y, path, metric="brier", scores=scores)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_notebook_shows_the_members_as_text_heaviest_first():
    page = Page(ensel.select({"low": [0, 0], MARKUP: [4, 4]}, [3, 3], "mae")._repr_html_())
    assert page.tables == [[["member", "weight"], [MARKUP, "75.0%"], ["low", "25.0%"]]]
    assert "script" not in page.tags


def test_a_notebook_gathers_the_lightest_of_many_members():
    (table,) = Page(ensel.select(np.eye(300), np.ones(300), "rmse", steps=300)._repr_html_()).tables
    assert len(table) == 21
    assert table[-1] == ["281 more", "93.7%"]


def test_control_characters_in_a_name_are_spelt_out():
    ensemble = ensel.select({"a\0b\x1b[31m\x07": [0.0, 1.0]}, [0, 1], "rmse")
    assert Page(ensemble._repr_html_()).tables[0][1][0] == r"a\x00b\x1b[31m\x07"


def test_signed_weights_are_shown_as_coefficients_by_their_size(report):
    models, y = {"small": [2, 2, 4, 4], "large": [0, -2, -2, -4]}, [1, 6, 7, 12]
    ensemble = ensel.fit_weights(models, y, "rmse", penalty=0)
    expected = [["large", "-2.500"], ["small", "+0.500"]]
    assert Page(ensemble._repr_html_()).tables[0][1:] == expected
    page = report(ensemble, models, y, metric="rmse")
    assert [row[:2] for row in page.tables[-1][1:]] == expected
    assert {"Actual against predicted values", "Residuals against predicted values"} < {
        *page.pictures
    }
    assert "pick by pick" not in page.text
    assert "Cross-validated scores" not in page.text


def test_the_page_shows_the_evidence_that_it_is_given(report):
    models = {f"{MARKUP}{i}": P[:, i] for i in range(3)}
    why = ensel.contributions(models, Y, "log_loss", cv=2)
    points = ensel.frontier(models, Y, "log_loss", cv=2)
    scores = {"ensemble": why.validation, MARKUP: points[0].validation, "a number": 0.5}
    evidence = {"scores": scores, "contributions": why, "frontier": points}
    page = report(why.ensemble, models, Y, metric="log_loss", **evidence)
    assert "script" not in page.tags
    validated, lost, by_cost, *_ = page.tables
    assert float(validated[1][1]) == pytest.approx(why.validation.pooled, rel=1e-5)
    gain = str(why.validation.gain(points[0].validation))
    assert [row[2] for row in validated[1:]] == ["", gain, ""]
    assert [row[3] for row in lost[1:]] == list(map(str, why.gain.values()))
    assert [row[::2] for row in by_cost[1:2]] == [["1", gain]]
    with pytest.raises(ValueError, match="scored by log_loss, but metric is brier"):
        report(why.ensemble, models, Y, metric="brier", contributions=why)


@pytest.mark.parametrize("case", EACH_TARGET, ids=str)
def test_every_kind_of_target_has_a_report(report, case):
    p, y, rows = make_inputs(case, 60, 3, weights=True)
    metric = ensel.Metric(case.name, **case.options)
    ensemble = ensel.select(p, y, metric, bags=2, **rows)
    page = report(ensemble, p, y, metric=metric, **rows)
    scores = [float(row[1]) for row in page.tables[0][1:]]
    mean = np.logaddexp.reduce(p, axis=1) - np.log(3) if y is None else p.mean(axis=1)
    assert scores[0] == pytest.approx(ensemble.score, rel=1e-5)
    assert scores[2] == pytest.approx(ensel.score_models([mean], y, metric, **rows)[0], rel=1e-5)
    assert any("Residuals" in text for text in page.pictures) == (
        case.task in ("values", "ordered")
    )
