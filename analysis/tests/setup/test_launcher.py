"""./waf says in one line what is missing, before it makes anything."""

import shutil
import subprocess
import sys

import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("pretence", "missing"),
    [
        ("os.environ['PATH'] = ''; os.environ.pop('CXX', 0)", "g++"),
        ("sys.version_info = (3, 9)", "Python 3.11"),
        ("platform.machine = lambda: 'aarch64'", "x86-64"),
        ("sys.modules['ensurepip'] = None", "python3-venv"),
    ],
)
def test_a_missing_prerequisite_gets_one_line(tmp_path, pretence, missing):
    shutil.copy(ROOT / "waf", tmp_path)
    code = f"import os, platform, runpy, sys; {pretence}; runpy.run_path('waf', None, '__main__')"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    (line,) = result.stderr.splitlines()
    assert missing in line
    assert result.returncode == 1
    assert not (tmp_path / ".venv").exists()
