"""The C++ suites, and the fuzz targets' kept inputs, under AddressSanitizer and UBSan."""

import pytest
from atptest_support import find_program
from support import ROOT
from test_cpp import SUITES, execute

pytestmark = pytest.mark.slow

FUZZ = ROOT / "src" / "testbed" / "fuzz"
TARGETS = [path.name.removesuffix("-fuzzer.cc") for path in FUZZ.glob("*-fuzzer.cc")]


@pytest.mark.parametrize("suite", sorted(SUITES))
def test_suite_has_no_bad_access_and_no_leak(suite, tmp_path):
    runner = find_program("test-runner-asan")
    result = execute(runner, f"--suite={suite}", "--verbose", cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"PASS {suite} " in result.stdout


@pytest.mark.parametrize("target", sorted(TARGETS))
def test_fuzz_target_passes_its_kept_inputs(target):
    inputs = sorted(map(str, (FUZZ / "corpus" / target).iterdir()))
    result = execute(find_program(f"fuzz/{target}-asan"), *inputs)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.splitlines() == inputs != []
