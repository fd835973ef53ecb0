"""The package as a whole: what it offers, and the examples in its docstrings."""

import doctest
import inspect
import pickle
import sys

import numpy as np
import pytest
from matplotlib import pyplot

from public_api import REFERENCE, is_only_a_result, public_objects, reference
from support.fresh_python import run_python

PUBLIC = public_objects()
each_name = pytest.mark.parametrize("name", PUBLIC)


def test_the_public_names_and_signatures_are_those_of_the_reference():
    remedy = "the public API has changed; if that is meant, run python tools/public_api.py"
    assert reference() == REFERENCE.read_text(encoding="utf-8"), remedy


@each_name
def test_the_examples_in_each_docstring_are_true(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = PUBLIC[name]
    module = sys.modules[name.rpartition(".")[0]]
    scope = {"np": np} | {other: getattr(module, other) for other in module.__all__}
    documented = [public]
    if inspect.isclass(public):
        documented += [member for key, member in vars(public).items() if key[0] != "_"]
    text = "\n\n".join(part.__doc__ for part in documented if ">>>" in (part.__doc__ or ""))
    pyplot.switch_backend("agg")
    examples = doctest.DocTestParser().get_doctest(text, scope, name, None, 0)
    result = doctest.DocTestRunner(verbose=False).run(examples)
    pyplot.close("all")
    assert result.attempted > 0 or is_only_a_result(public)
    assert result.failed == 0


def test_public_functions_pickle_under_their_public_modules():
    for name, public in PUBLIC.items():
        assert inspect.isclass(public) or f"{public.__module__}.{public.__qualname__}" == name
        assert pickle.loads(pickle.dumps(public)) is public


def test_the_source_of_every_public_name_can_be_shown():
    for name, public in PUBLIC.items():
        assert f" {name.rpartition('.')[2]}" in inspect.getsource(public)


@pytest.mark.parametrize(
    ("argument", "default"),
    [
        ("random_state", 0),
        ("n_jobs", None),
        ("classes", None),
        ("model_axis", 1),
        ("progress", False),
    ],
)
def test_a_shared_option_is_a_keyword_with_one_default(argument, default):
    signatures = {
        name: inspect.signature(public).parameters
        for name, public in PUBLIC.items()
        if not is_only_a_result(public)
    }
    found = {name: taken[argument] for name, taken in signatures.items() if argument in taken}
    expected = (inspect.Parameter.KEYWORD_ONLY, default)
    assert found
    assert [name for name, its in found.items() if (its.kind, its.default) != expected] == []


def test_a_submodule_is_imported_on_first_use():
    code = """
        import sys
        import ensel

        print("ensel.reference" in sys.modules, ensel.reference.__name__, hasattr(ensel, "selct"))
    """
    assert run_python(code) == "False ensel.reference False"
