"""The report's sections that come from cross-validation."""

from collections.abc import Mapping

from ensel import Contributions, CrossValidation, Frontier
from ensel._inputs.arguments import check_number
from ensel._inputs.metric import Metric
from ensel._output.html import as_text, in_two_lines, table
from ensel.plot._frontier import frontier
from ensel.plot._gains import contributions, gains
from ensel.plot._page import aligned, picture, score_table

Scores = Mapping[str, float | CrossValidation]

_MODELS_DRAWN = 15
_UNSEEN = '<p class="source">Measured on rows that each choice did not see{}.</p>\n'


def check_evidence(
    metric: Metric, scores: Scores | None, models: Contributions | None, points: Frontier | None
) -> None:
    """Refuse evidence of the wrong type, or by another metric than the page's."""
    if scores is not None and not isinstance(scores, Mapping):
        raise TypeError(
            f"scores must be a dict from a label to a CrossValidation or a number; got {scores!r}"
        )
    results = {f"scores[{label!r}]": score for label, score in (scores or {}).items()}
    for name, given, kind in (
        ("contributions", models, Contributions),
        ("frontier", points, Frontier),
    ):
        if given is not None and not isinstance(given, kind):
            raise TypeError(f"{name} must come from ensel.{name}; got {type(given).__name__}")
    if models is not None:
        results["contributions"] = models.validation
    if points is not None:
        results["frontier"] = points[0].validation
    for name, result in results.items():
        if not isinstance(result, CrossValidation):
            check_number(name, result)
        elif result._metric_name != metric.name:
            raise ValueError(
                f"{name} is scored by {result._metric_name}, but metric is {metric.name}; use one"
            )


def cross_validated(scores: Scores) -> str:
    """Return the scores, and the first one's gain over each other that is a CrossValidation."""
    if not scores:
        return ""
    figures = {
        label: score.pooled if isinstance(score, CrossValidation) else float(score)
        for label, score in scores.items()
    }
    section = "<h2>Cross-validated scores</h2>\n" + _UNSEEN.format(": judge the ensemble by these")
    (first, own), *others = scores.items()
    leads = {
        label: own.gain(other)
        for label, other in others
        if isinstance(own, CrossValidation) and isinstance(other, CrossValidation)
    }
    if not leads:
        return section + score_table(figures)
    rows = [
        [as_text(label), figure, in_two_lines(str(leads.get(label, "")))]
        for label, figure in zip(figures, aligned(figures.values()), strict=True)
    ]
    return (
        section
        + table(["predictor", "pooled", as_text(f"gain of {first} over it")], rows)
        + picture(
            lambda ax: gains({f"over {label}": gain for label, gain in leads.items()}, ax=ax),
            0.14 + 0.055 * len(leads),
            "Each gain with its interval",
            "A gain is real, and its point filled, if its 95% interval lies clear of 0. The "
            "interval covers the luck of the rows, but not the noise of refitting, or drift.",
        )
    )


def which_models_matter(result: Contributions | None) -> str:
    if result is None:
        return ""
    return (
        "<h2>Which models matter</h2>\n"
        + _UNSEEN.format(", but for the table's own scores and weights")
        + picture(
            lambda ax: contributions(result, max_models=_MODELS_DRAWN, ax=ax),
            0.18 + 0.045 * min(len(result.gain), _MODELS_DRAWN),
            "The score lost without each model",
            "Each model is left out in turn, and the others take its place. One with a close twin "
            "loses little, however heavy it is. A hollow point's interval holds 0.",
        )
        + result._repr_html_()
    )


def what_it_costs(result: Frontier | None) -> str:
    if result is None or len(result) < 2:
        return ""
    scores = aligned(point.score for point in result)
    losses = [str(result[-1].validation.gain(point.validation)) for point in result[:-1]]
    rows = [
        [f"{point.cost:g}", score, in_two_lines(loss)]
        for point, score, loss in zip(result, scores, [*losses, ""], strict=True)
    ]
    return (
        "<h2>What a smaller ensemble gives up</h2>\n"
        + _UNSEEN.format("")
        + picture(
            lambda ax: frontier(result, ax=ax),
            0.68,
            "Score against cost",
            "Where a bar crosses the dotted line, the rows do not tell that point from the last.",
        )
        + table(["cost" if result._has_costs else "members", "pooled", "score lost"], rows)
    )
