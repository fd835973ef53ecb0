"""Select an ensemble from held-out predictions, and cross-validate it beside the best
single model and the plain average. Its weights are positive, and sum to 1."""

import argparse

import ensel
from ensel.cli import _fitting

SUMMARY = "choose models and give them positive weights, from their held-out predictions"
EXAMPLE = """example:
  ensel select oof_*.csv --id id --target label --metric roc_auc --output ensemble.json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _fitting.add_arguments(parser)
    parser.add_argument(
        "--plain", action="store_true", help="plain greedy selection: no bags, no calibration"
    )


def run(options: argparse.Namespace) -> None:
    _fitting.run(options, ensel.select if options.plain else ensel.auto_select, "selecting")
