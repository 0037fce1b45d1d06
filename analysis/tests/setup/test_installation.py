"""The other ways to build. .ci/check-wheel and .ci/check-debian-ns3 try two of them in full."""

import os
import re
import subprocess

import pytest
from support import ATPSIM, ROOT

HEADER = "include/ns3/simulator.h"


def refusal_of(*arguments):
    result = subprocess.run([ROOT / "waf", *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    return line


@pytest.mark.parametrize("module", ["atm-link", "atp"])
def test_cmake_takes_every_source_of_a_module(module):
    folder = ROOT / "src" / module
    taken = {
        path
        for rules in folder.rglob("CMakeLists.txt")
        for patterns in re.findall(r"file\(GLOB ([^)]*)\)", rules.read_text())
        for pattern in patterns.split()
        if "*" in pattern
        for path in rules.parent.glob(pattern)
    }
    headers = {path for path in folder.rglob("*.h") if not path.is_relative_to(folder / "test")}
    sources = headers.union(folder.rglob("*.cc"))
    assert taken == {path for path in sources if not path.is_relative_to(folder / "posix")}


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ([], "has no ns-3"),
        (["lib/libns3-core.so"], "has no ns-3"),
        ([HEADER, "lib/libns3.48-core-debug.so"], "no libns3.48-network-debug.so"),
        ([HEADER, "lib/libns3.47-core.so", "lib64/libns3.48-core.so"], "more than one ns-3"),
    ],
)
def test_a_wrong_prefix_gets_one_line(tmp_path, files, complaint):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert complaint in refusal_of("configure", f"--ns3={tmp_path}", f"--out={tmp_path}/out")
    assert not (tmp_path / "out").exists()


def test_a_prefix_is_not_silently_ignored(tmp_path):
    assert "./waf configure" in refusal_of("build", "--ns3=/usr", f"--out={tmp_path}")


def test_a_command_that_would_run_the_ordinary_programs_refuses_another_folder(tmp_path):
    assert "only in build/" in refusal_of("wheel", f"--out={tmp_path}")


def test_the_environment_can_name_another_engine(tmp_path):
    other = tmp_path / "other"
    other.write_text("#!/bin/sh\necho I am the other >&2\nexit 1\n")
    other.chmod(0o755)
    environment = os.environ | {"ATPSIM_ENGINE": "other"}
    result = subprocess.run(
        [ATPSIM, "run"], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert "I am the other" in result.stderr
