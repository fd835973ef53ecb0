"""Optional packages are imported on use, and a missing one is named with its install command."""

import json

import pytest

from ensel._output.extras import require


def test_an_installed_module_is_returned():
    assert require("json", "files") is json


def test_a_missing_module_is_named_with_its_install_command():
    with pytest.raises(ImportError, match=r"needs not_a_package.*pip install 'ensel\[plot\]'"):
        require("not_a_package.pyplot", "plot")
