"""A metric in the registry is also in every place that the guide to adding one lists."""

import re

import ensel
from ensel._core.metric import Metric
from ensel.reference._metrics import METRICS
from support.pages import ROOT
from support.problems import DEFAULT_CASES
from support.targets import TARGET_CASES


def test_each_built_in_metric_has_a_function_a_reference_a_case_and_a_row_in_the_docs():
    registered = {ensel.Metric(name).name for name in Metric.names()}
    page = (ROOT / "docs" / "reference" / "metrics.md").read_text(encoding="utf-8")
    assert set(ensel.metrics.__all__) == registered
    assert set(METRICS) == registered
    assert {case.name for case in DEFAULT_CASES + TARGET_CASES} == registered
    assert set(re.findall(r"^\| `(\w+)`[^|]*\| (?:high|low) \|", page, re.MULTILINE)) == registered
