"""The study of the ATP report: its errors, and that results/ is what the code now gives."""

import pandas as pd
import pytest
from atpsim.scenario.profiles import BUILT_IN, read_profile
from atpsim.studies.paper import Paper
from support import ROOT, command

read_published = Paper("atp-report").read_published

MIB = 2**20
COMMITTED = ROOT / "results" / "atp-report"

pytestmark = [pytest.mark.xdist_group("atp-report"), pytest.mark.slow]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    result = command("reproduce", "atp-report", "--out", out)
    assert result.returncode == 0, result.stderr
    return out / "atp-report"


def table2(results, protocol):
    simulated = pd.read_csv(results / "table2.csv")[["protocol", "bytes", "simulated_mbps"]]
    both = read_published("table2").merge(simulated)
    return both[both["protocol"] == protocol]


@pytest.mark.parametrize(("protocol", "tolerance"), [("aal5", 0.005), ("tcp", 0.05)])
def test_ttcp_on_every_row(results, protocol, tolerance):
    rows = table2(results, protocol)
    assert len(rows) == 8
    assert list(rows["simulated_mbps"]) == pytest.approx(list(rows["low_mbps"]), rel=tolerance)


def test_atp_from_2_to_32_mib(results):
    rows = table2(results, "atp-1999").query(f"{2 * MIB} <= bytes <= {32 * MIB}")
    assert len(rows) == 5
    assert rows["simulated_mbps"].between(rows["low_mbps"] * 0.97, rows["high_mbps"] * 1.03).all()


def test_table_1(results):
    published = read_published("table1")
    expected = list(published["bytes"] * 8e-6 / published["seconds"])
    simulated = list(pd.read_csv(results / "table1.csv")["simulated_mbps"])
    assert simulated == pytest.approx(expected, rel=0.25)


def test_table_3(results):
    middle = read_published("table3")[["low_ms", "high_ms"]].mean(axis="columns")
    errors = pd.read_csv(results / "table3.csv")["simulated_ms"] / middle - 1
    assert errors.abs().mean(skipna=False) < 0.15


def test_committed_results_are_current(results):
    assert {path.name for path in results.iterdir()} == {path.name for path in COMMITTED.iterdir()}
    for path in [*results.glob("*.csv"), results / "README.md"]:
        assert path.read_text() == (COMMITTED / path.name).read_text(), "run ./waf reproduce"


def test_the_fit_gives_the_committed_profile():
    result = command("fit")
    assert result.stdout == (BUILT_IN / "pc-1999.toml").read_text(), result.stderr
    assert len(read_profile(BUILT_IN / "pc-1999.toml")) <= 8
