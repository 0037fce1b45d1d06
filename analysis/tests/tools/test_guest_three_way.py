"""The three-way test's output, at one small size."""

import pandas as pd
from atpsim.tools.guest.three_way import measure
from guest_support import ONE_GUEST_AT_A_TIME, require_guest

pytestmark = ONE_GUEST_AT_A_TIME


def test_each_protocol_delivers_its_bytes_and_the_page_gives_their_ratio(tmp_path):
    require_guest()
    measure(tmp_path, sizes=[2**21], runs=1)
    table = pd.read_csv(tmp_path / "three-way.csv", index_col="protocol")
    assert table["bytes_delivered"].to_dict() == dict.fromkeys(["aal5", "atp", "tcp"], 2**21)
    share = table["goodput_mbps"]["atp"] / table["goodput_mbps"]["aal5"]
    assert f"ATP reaches **{share:.1%}**" in (tmp_path / "README.md").read_text()
    assert (tmp_path / "three-way.png").read_bytes().startswith(b"\x89PNG")
