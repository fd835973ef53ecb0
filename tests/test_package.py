"""The package as a whole: what it offers, and the examples in its docstrings."""

import doctest

import pytest

import ensel
from fresh_python import run_python

DOCUMENTED = [
    *(getattr(ensel, name) for name in ensel.__all__ if callable(getattr(ensel, name))),
    *(getattr(ensel.metrics, name) for name in ensel.metrics.__all__),
]


@pytest.mark.parametrize("public", DOCUMENTED, ids=lambda public: public.__name__)
def test_the_example_in_each_docstring_is_true(public):
    name = public.__name__
    example = doctest.DocTestParser().get_doctest(public.__doc__, {name: public}, name, None, 0)
    result = doctest.DocTestRunner(verbose=False).run(example)
    assert result.attempted > 0
    assert result.failed == 0


def test_a_submodule_is_imported_on_first_use():
    code = """
        import sys
        import ensel

        print("ensel.reference" in sys.modules, ensel.reference.__name__, hasattr(ensel, "selct"))
    """
    assert run_python(code) == "False ensel.reference False"
