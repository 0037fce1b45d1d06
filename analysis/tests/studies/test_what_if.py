"""A study with something changed, and the verdicts on claims."""

import pandas as pd
import pytest
from atpsim.studies.claims import effect, figure
from support import command

STUDY = "protocol-overhead"


def test_a_claim_that_could_not_have_failed_is_only_calibrated():
    kinds = ["derived", "predicted", "fitted", "built in"]
    assert [effect("", "", True, kind).verdict for kind in kinds] == ["reproduced"] * 2 + [
        "calibrated"
    ] * 2
    assert [figure("", 10, value, "", "fitted").verdict for value in (10.5, 12)] == [
        "calibrated",
        "not reproduced",
    ]


@pytest.mark.slow
def test_twice_the_cpu_gives_twice_the_published_rates(tmp_path):
    changes = ["--set", "host.cpu_speed=2", "--set", "switch.cell_loss=0"]
    result = command("reproduce", STUDY, *changes, "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    assert "switch.cell_loss is not changed in aal34.toml" in result.stderr
    folder = tmp_path / STUDY
    rates = pd.read_csv(folder / "claims.csv").query("claim.str.contains('throughput')")
    assert list(rates["error_percent"]) == pytest.approx([100, 100], abs=3)
    assert set(rates["verdict"]) == {"differs"}
    assert pd.read_csv(folder / "aal34.csv")["cell_loss"].nunique() == 2
    assert (folder / "what-if.png").exists()
    assert "host.cpu_speed" in (folder / "README.md").read_text()
    assert "holds a changed study" in command("reproduce", STUDY, "--out", tmp_path).stderr


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--set host.cpu_speed=2", "add --out"),
        ("--set host.cpu_speed=2 --out kept", "holds the unchanged study"),
        ("--set host.cpu_speed=1,2 --out new", "takes one value"),
        ("--set flow.protocol=atp --out new", "go by protocol"),
        ("--set host.cpu_sped=2 --out new", "cpu_speed"),
    ],
)
def test_a_wrong_change_is_refused_and_spoils_nothing(options, complaint, tmp_path):
    page = tmp_path / "kept" / STUDY / "README.md"
    page.parent.mkdir(parents=True)
    page.write_text("as it was")
    result = command("reproduce", STUDY, *options.split(), cwd=tmp_path)
    assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [page]
    assert page.read_text() == "as it was"
