"""Means, intervals and paired differences against SciPy's tests, and the tables' text forms."""

import io

import atpsim
import pandas as pd
import pytest
from atpsim import InputError
from atpsim.output.formats import to_latex, to_markdown
from atpsim.reporting.summaries import join_intervals
from markdown_it import MarkdownIt
from scipy import stats
from support import command


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    options = {"mtu": [1500, 9180], "loss": 1e-3, "bytes": "500 kB", "out": out}
    atpsim.run(protocol=["tcp"], runs=4, **options)
    atpsim.run(protocol=["atp"], runs=5, **options)
    return out


def goodputs(folder, protocol, mtu):
    return atpsim.load(folder).query("protocol == @protocol and `flow.mtu` == @mtu")["goodput_mbps"]


def test_a_mean_has_students_interval(folder):
    row = atpsim.summarize(folder).set_index(["flow.protocol", "flow.mtu"]).loc["tcp", 1500]
    low, high = stats.ttest_1samp(goodputs(folder, "tcp", 1500), 0).confidence_interval()
    assert row["goodput_mbps"] - row["goodput_mbps_ci95"] == pytest.approx(low)
    assert row["goodput_mbps"] + row["goodput_mbps_ci95"] == pytest.approx(high)


def test_a_difference_is_of_the_runs_that_both_have(folder):
    options = ("--versus", "TCP", "--where", "mtu=9180 B", "--format", "csv")
    (row,) = pd.read_csv(io.StringIO(command("summarize", folder, *options).stdout)).itertuples()
    atp, tcp = goodputs(folder, "atp", 9180)[:4], goodputs(folder, "tcp", 9180)
    interval = stats.ttest_rel(atp, tcp).confidence_interval()
    assert (row.pairs, row.baseline) == (4, "tcp")
    assert (row.difference - row.ci95, row.difference + row.ci95) == pytest.approx(tuple(interval))
    assert row.percent == pytest.approx(100 * (atp.mean() / tcp.mean() - 1))


def test_any_key_can_be_compared(folder):
    table = atpsim.summarize(folder, ["seconds", "Retransmissions"], versus="mtu=1500")
    assert list(table["column"]) == ["seconds"] * 2 + ["retransmissions"] * 2
    assert set(table["flow.mtu"]) == {9180}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"y": "status"}, "no column"),
        ({"versus": "udp"}, "tcp, atp"),
        ({"versus": "x=1"}, "flow.mtu"),
    ],
)
def test_a_wrong_name_gets_the_right_ones(folder, options, complaint):
    with pytest.raises(InputError, match=complaint):
        atpsim.summarize(folder, **options)


def test_a_key_that_is_unset_can_be_the_baseline_and_a_flow_can_be_chosen(tmp_path):
    for window in (None, [1, 2, 3]):
        atpsim.run(window=window, set={"flow.count": 2}, bytes="50 kB", out=tmp_path)
    options = ("--versus", "window=unset", "--where", "flow=flow-2", "--format", "csv")
    table = pd.read_csv(io.StringIO(command("summarize", tmp_path, *options).stdout))
    assert table[["flow", "flow.window"]].to_numpy().tolist() == [["flow-2", n] for n in (1, 2, 3)]
    assert len(command("summarize", tmp_path, "--where", "window=2..3").stdout.splitlines()) == 5


def test_a_mean_has_the_digits_that_its_interval_warrants():
    table = pd.DataFrame({"a": [131.2849, 1234.5, 7.0], "a_ci95": [0.3149, 96.2, None]})
    assert list(join_intervals(table)["a"]) == ["131.28 ± 0.31", "1234 ± 96", "7"]


def test_names_stay_text_in_markdown():
    names = ["a|b", "<img src=x>", "**c** _d_ `e`", "[f](g)", r"&amp; \| ~~h~~", "i_j"]
    tokens = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .parse(to_markdown(pd.DataFrame({"flow": names})))
    )
    cells = [
        [(part.type, part.content) for part in token.children] for token in tokens if token.children
    ]
    assert cells == [[("text", name)] for name in ["flow", *names]]


def test_names_stay_text_in_latex():
    rows = to_latex(pd.DataFrame({"flow": [r"[\input{x}$_%&#^~"]})).splitlines()
    assert (
        rows[4] == r"{[}\textbackslash{}input\{x\}\$\_\%\&\#\textasciicircum{}\textasciitilde{} \\"
    )


def test_repeats_that_are_all_alike_are_said_not_to_be_random(tmp_path):
    atpsim.run(loss=[0, 1e-4, 1e-12], bytes="2 MB", runs=3, out=tmp_path)
    shown = join_intervals(atpsim.summarize(tmp_path, ["goodput_mbps", "host_drops"]))
    assert shown["goodput_mbps"][0].endswith(" (not random)")
    assert " ± " in shown["goodput_mbps"][1]
    assert list(shown["host_drops"]) == ["0 (not random)", "0 (every run)", "0 (every run)"]
