"""The paper's claims, judged from the study's tables."""

from collections.abc import Mapping

import pandas as pd

from atpsim.studies.claims import Claim, effect, figure, not_modelled, trial

Tables = Mapping[str, pd.DataFrame]

PEAKS = {
    ("SBA-200", "tcp"): 26,
    ("HP", "tcp"): 44,
    ("SBA-100", "udp"): 25,
    ("SBA-200", "udp"): 60,
    ("HP", "udp"): 70,
}


def judge(tables: Tables) -> list[Claim]:
    return [
        *_judge_efficiency(tables),
        *_judge_hosts(tables),
        *_judge_losses(tables),
        *_judge_remedies(tables),
        not_modelled("Go-back-N resends feed further loss", "this TCP resends selectively"),
        not_modelled("HIPPI gives TCP 62 Mb/s, and UDP under 1 kb/s", "not ATM"),
        not_modelled("Half of the LAN's traffic is TCP, and 38% UDP", "a survey of its users"),
        not_modelled("Checksums could be made free by hardware or tuned code", "a proposal"),
        not_modelled("Copying each byte twice is costly", "both copies are in one fitted cost"),
    ]


def _judge_efficiency(tables: Tables) -> list[Claim]:
    aal5 = tables["efficiency"].query("layer == 'AAL5'").set_index("bytes")["percent"]
    small = aal5.loc[64:511]
    mix = tables["mix"].set_index("flow")["percent"]
    return [
        effect(
            "The cell header alone costs 9.43%",
            f"no size beats {aal5.max():.1f}%",
            aal5.max() < 100 - 9.43,
            "built in",
        ),
        effect(
            "Below 512 bytes, efficiency is 50 to 90%",
            f"{small.min():.0f} to {small.max():.0f}% from 64 bytes up; less below",
            small.between(50, 90).all(),
            "derived",
        ),
        effect(
            "A LAN's many small packets lower the efficiency",
            f"{mix['both']:.0f}% for the mix, {mix['large']:.0f}% for its large packets",
            mix["both"] < mix["large"],
            "built in",
        ),
    ]


def _judge_hosts(tables: Tables) -> list[Claim]:
    rates = tables["throughput"].set_index(["case", "protocol", "message"])["goodput_mbps"]
    rates = rates.sort_index()
    peaks = rates.groupby(["case", "protocol"]).max()
    sun = rates["SBA-200"]
    checksum = (100 * (1 - sun["udp"] / sun["no checksum"])).max()
    tcp_checksum = (100 * (1 - sun["tcp"] / sun["tcp, no checksum"])).max()
    near_wire = (
        peaks["SBA-200", "udp"]
        / tables["throughput"]
        .query("case == 'SBA-200' and protocol == 'udp'")["ceiling_mbps"]
        .max()
    )
    clusters = peaks["SBA-200", "8 KiB clusters"] / peaks["SBA-200", "udp"] - 1
    below_api = (100 * (1 - sun["udp"] / sun["aal5"])).max()
    growth = rates.xs(40_000, level="message") / rates.xs(1024, level="message")
    delays = tables["delay"].query("protocol == 'tcp' and case != 'SBA-100' and message <= 8000")
    delay = delays["rtt_ms"] / 2
    tcp = tables["buffers"].query("protocol == 'tcp' and cell_loss == 0")["goodput_mbps"]
    gain = 100 * (tcp.max() / tcp.iloc[0] - 1)
    teeth = tables["sawtooth"].set_index(["case", "message"])["goodput_mbps"]
    steps = teeth / teeth.groupby("case").shift() - 1
    sun_up, sun_down = steps["SBA-200"][[512, 1536, 2560]], steps["SBA-200"][[1025, 2049, 3073]]
    hp_steps = steps["HP"][[1025, 2049, 3073, 4097]]
    slow = tables["collapse"].set_index("protocol")["goodput_mbps"]
    return [
        *(
            figure(
                f"{name.upper()}'s peak on the {case}", peak, peaks[case, name], " Mb/s", "fitted"
            )
            for (case, name), peak in PEAKS.items()
        ),
        effect(
            "TCP is slowest on the SBA-100",
            f"{peaks['SBA-100', 'tcp']:.1f} Mb/s",
            peaks.xs("tcp", level="protocol").idxmin() == "SBA-100",
            "built in",
        ),
        effect(
            "Large writes give more throughput than small ones",
            f"40,000 bytes give {growth.min():.1f} to {growth.max():.1f} times what 1,024 give",
            growth.min() > 1,
            "built in",
        ),
        effect(
            "TCP's delay is 0.5 to 4 ms",
            f"{delay.min():.2f} to {delay.max():.1f} ms, up to 8,000 bytes",
            delay.between(0.45, 4.4).all(),
            "predicted",
        ),
        figure("Larger socket buffers speed TCP up by up to", 50, gain, "%", "predicted"),
        figure("Checksums cost up to", 20, checksum, "%", "fitted"),
        effect(
            "They cost TCP about as much",
            f"up to {tcp_checksum:.0f}%",
            checksum / 1.5 < tcp_checksum < checksum * 1.5,
            "built in",
        ),
        figure("UDP is slower than the raw API by up to", 50, below_api, "%", "fitted"),
        effect(
            "Between like hosts, UDP comes near the wire's rate",
            f"{near_wire:.0%} of it on the SBA-200",
            near_wire > 0.8,
            "fitted",
        ),
        effect(
            "UDP's throughput has a tooth every 512 bytes on SunOS",
            f"up {sun_up.min():.0%} or more at 512 + 1,024n, and down at 1,024n",
            sun_up.min() > 0.02 and sun_down.max() < 0,
            "built in",
        ),
        effect(
            "On the HP the teeth are 4,096 bytes apart",
            f"down {-hp_steps[4097]:.0%} at 4,096, and not before",
            list(hp_steps < -0.01) == [False, False, False, True],
            "built in",
        ),
        effect(
            "From a fast host to a slow one, UDP loses up to all, and TCP does not",
            f"UDP delivers {slow['udp']:.1f} Mb/s, and TCP {slow['tcp']:.1f}",
            slow["udp"] < slow["tcp"] / 10,
            "predicted",
        ),
        trial(
            "A remedy in the kernel: buffers of 8 KB",
            f"UDP's peak on the SBA-200 changes by {clusters:+.0%}",
            clusters > 0,
            "predicted",
        ),
    ]


def _judge_losses(tables: Tables) -> list[Claim]:
    loss = tables["loss"].set_index("message")
    frames, datagrams = loss["frame_loss_percent"], loss["message_loss_percent"]
    flooded = tables["adapter"].set_index("case").loc[["at the link's rate"]].iloc[0]
    bursty = tables["adapter"].iloc[0]
    tcp_runs = tables["buffers"].query("protocol == 'tcp' and buffer == 8192")
    tcp, tcp_loss = tcp_runs["goodput_mbps"], tcp_runs["frame_loss_percent"].max()
    return [
        figure(
            "The switch's 0.01% cell loss costs frames up to",
            0.1,
            frames.max(),
            "%",
            "derived",
        ),
        effect(
            "One lost frame spoils a whole fragmented datagram",
            f"{frames[40_000]:.1f}% of frames, {datagrams[40_000]:.1f}% of 40,000-byte datagrams",
            datagrams[40_000] > 3 * frames[40_000],
            "built in",
        ),
        figure("The adapter drops cells: up to", 8, flooded["cell_loss_percent"], "%", "fitted"),
        effect(
            "Its cell loss becomes a much higher packet loss",
            f"{bursty['cell_loss_percent']:.1f}% of cells, "
            f"{bursty['message_loss_percent']:.0f}% of datagrams",
            bursty["message_loss_percent"] > 3 * bursty["cell_loss_percent"] > 0,
            "predicted",
        ),
        figure(
            "TCP loses packets (here to the switch alone): up to", 6, tcp_loss, "%", "predicted"
        ),
        effect(
            "Random cell loss slows TCP, though nothing is congested",
            f"from {tcp.iloc[0]:.1f} to {tcp.iloc[1]:.1f} Mb/s",
            tcp.iloc[1] < 0.9 * tcp.iloc[0],
            "predicted",
        ),
    ]


def _judge_remedies(tables: Tables) -> list[Claim]:
    claims = []
    for name, place in (("adapter", "adapter"), ("overload", "switch")):
        lost = tables[name].set_index("case")["message_loss_percent"]
        before = lost["as it is"]
        claims += [
            trial(
                f"A remedy at the {place}: {case}",
                f"datagram loss from {before:.1f}% to {after:.1f}%",
                after < before,
                "predicted",
            )
            for case, after in lost.drop(
                ["as it is", "at the link's rate"], errors="ignore"
            ).items()
        ]
    return claims
