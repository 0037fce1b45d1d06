"""The three companion papers: their figures, the direction of each effect, and results/."""

import pandas as pd
import pytest
from atpsim.studies.index import write_index
from support import ROOT, command

PAPERS = ("protocol-overhead", "ip-over-atm-lan", "leverage")

pytestmark = [pytest.mark.xdist_group("papers"), pytest.mark.slow]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    result = command("reproduce", *PAPERS, "--out", out)
    assert result.returncode == 0, result.stderr
    return out


@pytest.fixture
def read(results):
    def read_column(name, column, *by):
        (path,) = results.glob(f"*/{name}.csv")
        return pd.read_csv(path).set_index(list(by))[column].sort_index()

    return read_column


def test_table_1_by_simulation(read):
    errors = read("table1", "error_percent", "layer").drop("Line rate")
    assert len(errors) == 15
    assert (errors.abs() < 0.5).all()


def test_table_2s_middle_column_is_predicted(read):
    assert "2048" not in (ROOT / "scenarios/protocol-overhead/sparc-ipx.csv").read_text()
    times = read("table2", "simulated_us", "message", "protocol")[2048]
    assert list(times[["aal5", "tcp"]]) == pytest.approx([523, 1120], rel=0.05)


def test_peak_rates(read):
    lan = read("throughput", "goodput_mbps", "protocol", "case").groupby(level=[0, 1]).max()
    assert list(lan["tcp"][["SBA-200", "HP"]]) == pytest.approx([26, 44], rel=0.1)
    assert list(lan["udp"][["SBA-100", "SBA-200", "HP"]]) == pytest.approx([25, 60, 70], rel=0.1)
    native, udp = read("test2", "goodput_mbps", "protocol").groupby(level=0).max()
    assert (native, udp) == pytest.approx((22.2, 21), rel=0.1)
    assert native > udp


def test_small_packets_waste_cells_and_each_layer_wastes_more(read):
    mix = read("mix", "percent", "flow")
    assert mix["small"] < mix["both"] < mix["large"]
    means = read("efficiency", "percent", "layer").groupby(level=0).mean()
    assert means["TCP"] < means["UDP"] < means["IP"] < means["AAL5"]


def test_size_checksums_and_the_raw_api(read):
    rates = read("throughput", "goodput_mbps", "case", "protocol", "message")["SBA-200"]
    assert rates["udp"].is_monotonic_increasing
    assert (rates["no checksum"] > rates["udp"]).all()
    assert (rates["aal5"] > rates["udp"][rates["aal5"].index]).all()
    delays = read("delay", "rtt_ms", "case", "protocol", "message")
    assert delays.groupby(level=[0, 1]).is_monotonic_increasing.all()
    assert (delays["SBA-100"] > delays["SBA-200"]).all()


def test_the_sawtooth(read):
    rates = read("sawtooth", "goodput_mbps", "case", "message")
    sun, hp = rates["SBA-200"], rates["HP"]
    assert all(sun[size] > 1.05 * sun[size - 1] for size in (512, 1536, 2560, 3584))
    assert all(sun[size + 1] < sun[size] for size in (1024, 2048, 3072))
    assert hp[4097] < 0.98 * hp[4096] < hp[4352]


def test_larger_socket_buffers_help_and_cell_loss_hurts(read):
    tcp = read("buffers", "goodput_mbps", "protocol", "cell_loss", "buffer")["tcp"]
    assert tcp[0, 65536] > 1.4 * tcp[0, 8192]
    assert tcp[1e-4, 8192] < 0.9 * tcp[0, 8192]


def test_udp_collapses_on_a_slow_host_and_the_others_do_not(read):
    rates = read("collapse", "goodput_mbps", "protocol")
    assert rates["udp"] < 1
    assert min(rates["tcp"], rates["atp"]) > 15


def test_lost_cells_become_more_lost_frames_and_yet_more_datagrams(read):
    cells, frames, datagrams = (
        read("loss", f"{unit}_loss_percent", "message") for unit in ("cell", "frame", "message")
    )
    assert frames[436] == pytest.approx(0.1, rel=0.25)
    assert 100 * cells[40_000] < frames[40_000] < datagrams[40_000] / 4
    cells, datagrams = (read("adapter", f"{u}_loss_percent", "case") for u in ("cell", "message"))
    assert 0 < 5 * cells["as it is"] < datagrams["as it is"]


@pytest.mark.parametrize(("place", "count"), [("adapter", 2), ("overload", 4)])
def test_each_remedy_helps(read, place, count):
    lost = read(place, "message_loss_percent", "case")
    remedies = lost.drop(["as it is", "at the link's rate"], errors="ignore")
    assert list(remedies < 0.8 * lost["as it is"]) == [True] * count


def test_native_atm_against_udp(read):
    trips = read("round_trip", "rtt_ms", "offered_mbps", "protocol", "message")[2.0].loc[:, 1000:]
    assert (trips["aal5"] < trips["udp"]).all()
    assert trips["aal5"].is_monotonic_increasing
    lost = read("test1", "message_loss_percent", "protocol", "message")
    assert lost["aal5", 200] > lost["aal5", 400] > lost["udp", 400] == lost["aal5", 1000] == 0
    for end in ("sender", "receiver"):
        by_size = read("test1", f"{end}_cpu_percent", "protocol", "message")["aal5"]
        assert by_size[600:].is_monotonic_decreasing
        by_rate = read("test2", f"{end}_cpu_percent", "protocol", "offered_mbps")
        assert by_rate["aal5"].is_monotonic_increasing
        assert by_rate["udp", 15] > by_rate["aal5", 15]


def test_the_cbr_circuit_loses_what_is_offered_beyond_it(read):
    lost = read("test4", "message_loss_percent", "offered_mbps", "message")
    assert (lost[1.9] == 0).all()
    assert lost[2.2].between(8, 10).all()
    assert lost[2.2, 8000] < lost[2.2, 1000]


def test_the_videoconference(read):
    lost = read("conference", "message_loss_percent", "protocol", "flow")["aal5"]
    assert lost["video-b-to-a"] == pytest.approx(0.42, rel=0.1)
    assert (lost.drop("video-b-to-a") == 0).all()
    assert (
        300 < read("conference", "max_delay_ms", "protocol", "flow")["aal5", "video-b-to-a"] < 450
    )


def test_its_own_contract_shields_the_audio(read):
    spread = read("circuits", "delay_sd_ms", "flow", "case")["audio"]
    assert spread.idxmin().startswith("two CBR")
    lost = read("circuits", "message_loss_percent", "flow", "case")["audio"]
    assert [case for case in lost.index if lost[case] > 0] == ["one UBR", "two UBR"]


@pytest.mark.parametrize("paper", PAPERS)
def test_committed_results_are_current(results, paper):
    fresh, committed = results / paper, ROOT / "results" / paper
    assert {path.name for path in fresh.iterdir()} == {path.name for path in committed.iterdir()}
    for path in [*fresh.glob("*.csv"), fresh / "README.md"]:
        assert path.read_text() == (committed / path.name).read_text(), "run ./waf reproduce"


def test_the_committed_index_is_current(tmp_path):
    for path in (ROOT / "results").iterdir():
        if path.name != "README.md":
            (tmp_path / path.name).symlink_to(path)
    write_index(tmp_path)
    assert (tmp_path / "README.md").read_text() == (ROOT / "results" / "README.md").read_text()
