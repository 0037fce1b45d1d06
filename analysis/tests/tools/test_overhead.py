"""`atpsim overhead`, against the published table and against the simulator."""

import io

import pandas as pd
import pytest
from support import ROOT, command, one_row


def overhead(*options):
    result = command("overhead", *options, "--format", "csv")
    assert result.returncode == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def test_table_1_to_the_last_digit():
    published = pd.read_csv(ROOT / "scenarios/protocol-overhead/table1.csv", comment="#")
    assert overhead("--link", "taxi140", "--mtu", "576,9180,65527")[list(published)].equals(
        published
    )


@pytest.mark.parametrize(
    ("protocol", "aal", "transport"),
    [("udp", "5", "udp"), ("atp", "5", "atp"), ("aal5", "5", "none"), ("aal34", "3/4", "none")],
)
def test_the_formula_gives_what_the_simulator_does(protocol, aal, transport):
    options = ("--link", "DS-3,atm25", "--mtu", "777", "--aal", aal, "--transport", transport)
    for row in overhead(*options).itertuples():
        keys = {"link.type": row.link} | ({"flow.message": 773 * 100} if protocol == "atp" else {})
        simulated = one_row(keys, protocol=protocol, mtu=777, bytes="2 MB")
        assert simulated.goodput_mbps == pytest.approx(row.to_application_mbps, rel=0.005)


@pytest.mark.parametrize(
    ("option", "value", "complaint"),
    [
        ("--mtu", "40", "from 41 to 65527"),
        ("--mtu", "65528", "from 41 to 65527"),
        ("--link", "oc7", "oc3"),
        ("--aal", "2", "aal34"),
    ],
)
def test_bad_options_say_what_is_allowed(option, value, complaint):
    result = command("overhead", option, value)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr
