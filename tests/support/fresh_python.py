"""Running code in a new interpreter, for behaviour that belongs to a whole process."""

import os
import subprocess
import sys
import textwrap

HANG_SECONDS = 120


def run_python(code, **environment):
    """Return what ``code`` prints. It sees this process's modules; None unsets a variable."""
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={name: value for name, value in variables.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
