"""The adapters' modules: what they say without their host."""

import pytest

from support.fresh_python import run_python

HOSTS = ["autogluon", "tabarena"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_missing_host_is_named_with_its_install_command(host):
    code = f"""
        import sys

        sys.modules["{host}"] = None
        try:
            import ensel.integrations.{host}
        except ImportError as error:
            print(error)
    """
    assert f"pip install 'ensel[{host}]'" in run_python(code)
