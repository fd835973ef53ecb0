"""Every Python block in the README and docs/ runs.

A page's blocks run in order, in an empty folder, and start with nothing or, if the page says so,
with the tutorial's first block. After an expression, a comment that opens like a value (``['``,
``{'`` or ``array(``) must be that value's repr, spaces aside, up to any semicolon.
"""

import ast
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import ensel
from support.pages import FENCED, PAGES, ROOT

# "py" is an excerpt, which needs names that its page does not make.
OTHER_LANGUAGES = {"c", "cmake", "console", "cpp", "csv", "json", "py", "sh", "text"}


def python_of(page):
    """Return the page's Python blocks as one program, in which lines keep their numbers."""
    text = page.read_text(encoding="utf-8")
    program = ""
    for block in FENCED.finditer(text):
        if block["language"] == "python":
            gap = text.count("\n", 0, block.start("code")) - program.count("\n")
            program += "\n" * gap + block["code"]
    return program


def run(program, filename, scope):
    lines = program.splitlines()
    for statement in ast.parse(program, filename).body:
        shown = re.search(r"  # ((?:\['|\{'|array\()[^;]*)", lines[statement.end_lineno - 1])
        if shown and isinstance(statement, ast.Expr):
            value = eval(compile(ast.Expression(statement.value), filename, "eval"), scope)
            assert repr(value).replace(" ", "") == shown[1].replace(" ", "")
        else:
            exec(compile(ast.Module([statement], []), filename, "exec"), scope)


@pytest.fixture(scope="module")
def tutorial_names():
    scope = {}
    tutorial = (ROOT / "docs" / "tutorial" / "index.md").read_text(encoding="utf-8")
    exec(FENCED.search(tutorial)["code"], scope)
    return scope


@pytest.mark.parametrize("page", list(filter(python_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_and_show_true_values(page, tmp_path, monkeypatch, request):
    program = python_of(page)
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    request.addfinalizer(lambda: pyplot.close("all"))
    if 'parallel_config("dask")' in program:
        request.getfixturevalue("dask_cluster")
    names = {}
    if "tutorial/index.md#make-held-out-predictions" in page.read_text(encoding="utf-8"):
        names = request.getfixturevalue("tutorial_names")
    run(program, str(page), dict(names))


@pytest.mark.slow
def test_the_gain_that_the_readme_leads_with_is_beyond_chance():
    scope = {}
    run(python_of(ROOT / "README.md"), "README.md", scope)
    assert scope["blended"].gain(scope["best"]).low > 0


def test_the_readmes_forecast_lines_run_on_a_backtest():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (excerpt,) = (block["code"] for block in FENCED.finditer(readme) if block["language"] == "py")
    rows = pd.DataFrame({"unique_id": "a", "ds": range(12), "y": np.arange(12.0)})
    rows = rows.assign(cutoff=rows["ds"] - 1, low=rows["y"] - 1 - rows["y"] % 2, high=rows["y"] + 2)
    future = rows[10:11].drop(columns=["cutoff", "y"])
    scope = {"ensel": ensel, "past": rows[:10], "future": future, "latest": rows[10:]}
    run(excerpt, "README.md", scope)
    assert 9 < future["ensel"].item() < 12
    assert len(scope["combined"].backtest.rows) == 2


def test_a_false_value_in_a_comment_fails():
    with pytest.raises(AssertionError):
        run("list('ab')  # ['a', 'c']", "page", {})


def test_no_block_escapes_for_want_of_a_language():
    unknown = [
        (page.name, block["code"])
        for page in PAGES
        for block in FENCED.finditer(page.read_text(encoding="utf-8"))
        if block["language"] not in {"python", *OTHER_LANGUAGES}
    ]
    assert unknown == []
