"""The paper's claims, judged from the study's tables."""

from collections.abc import Mapping

import pandas as pd

from atpsim.studies.claims import Claim, effect, figure, not_modelled, trial

Tables = Mapping[str, pd.DataFrame]

SMALLEST_TIMED = 1000  # the least size for which the paper's text gives a round trip


def judge(tables: Tables, trace: pd.DataFrame) -> list[Claim]:
    return [
        *_judge_round_trips(tables["round_trip"]),
        *_judge_load(tables["test1"], tables["test2"]),
        *_judge_cbr(tables["test4"]),
        *_judge_conference(tables["conference"], trace),
        *_judge_circuits(tables["circuits"]),
        not_modelled("The ATMSock interface is too limited to use", "software"),
        not_modelled("The drivers and the switch crash", "faults of software"),
        not_modelled("A session's start blocks for 2 s, and Netscape's cuts the audio", "the same"),
        not_modelled("Picture and sound are good or bad to watch", "no codec is modelled"),
        not_modelled("The conference always takes all the CPU", "it polls; ours waits"),
    ]


def _judge_round_trips(table: pd.DataFrame) -> list[Claim]:
    large = table[table["message"] >= SMALLEST_TIMED]
    trips = large.set_index(["offered_mbps", "protocol", "message"])["rtt_ms"].sort_index()
    loaded, idle = trips[2.0], trips[0.1]
    gap = loaded["udp"] - loaded["aal5"]
    slope = loaded["aal5", 6000] - loaded["aal5", 4000]
    queueing = (loaded / idle - 1).abs()
    return [
        effect(
            "Test 1: native ATM's round trip is shorter, normally by 1 to 2 ms",
            f"by {gap.min():.1f} to {gap.max():.1f} ms, from 1,000 bytes up; not below",
            gap.min() > 0 and 1 <= gap.median() <= 2,
            "fitted",
        ),
        figure("From 4,000 to 6,000 bytes it grows by about", 2, slope, " ms", "predicted"),
        effect(
            "UDP's has a peak at 1,000 bytes",
            f"{loaded['udp', 1000]:.1f} ms, and {loaded['udp', 2000]:.1f} at 2,000",
            loaded["udp", 1000] > loaded["udp", 2000],
            "predicted",
        ),
        effect(
            "Test 3: at a low rate the round trip is almost the same",
            f"within {queueing.mean():.0%} on average, and {queueing.max():.0%} at worst, "
            "from 1,000 bytes up; not below",
            queueing.mean() < 0.1,
            "predicted",
        ),
    ]


def _judge_load(test1: pd.DataFrame, test2: pd.DataFrame) -> list[Claim]:
    native, udp = (test1[test1["protocol"] == p].set_index("message") for p in ("aal5", "udp"))
    lost = native["message_loss_percent"]
    receiving, sending = "receiver_cpu_percent", "sender_cpu_percent"
    peak = test2.groupby("protocol")["goodput_mbps"].max()
    loads = test2.query("offered_mbps <= 20").groupby("protocol")[[sending, receiving]].mean()
    unsaturated = test1[test1[sending] < 99]
    variances = udp["spacing_variance"] - native["spacing_variance"]

    def compare_cpu(end: str, size: int) -> str:
        return f"{native[end][size]:.0f}% against {udp[end][size]:.0f}% at {size:,} bytes"

    return [
        effect(
            "Smaller packets are lost more",
            f"{lost[200]:.0f}% at 200 bytes, {lost[1000]:.0f}% at 1,000",
            lost.is_monotonic_decreasing and lost[200] > 0,
            "built in",
        ),
        figure("Native ATM loses 400-byte packets", 15, lost[400], "%", "fitted"),
        effect(
            "UDP does not",
            f"{udp['message_loss_percent'][400]:.0f}%",
            udp["message_loss_percent"][400] < 0.5,
            "fitted",
        ),
        effect(
            "Receiving takes more CPU than sending",
            f"{udp[receiving][1000]:.0f}% against {udp[sending][1000]:.0f}% for UDP at 1,000 bytes",
            (unsaturated[receiving] > unsaturated[sending]).all(),
            "fitted",
        ),
        effect(
            "Native ATM takes more CPU than UDP to receive",
            compare_cpu(receiving, 1000),
            native[receiving][1000] > udp[receiving][1000],
            "fitted",
        ),
        effect(
            "and less to send",
            compare_cpu(sending, 1000),
            (native[sending] < udp[sending]).all(),
            "fitted",
        ),
        effect(
            "The spacing of UDP's packets varies more",
            f"more at {(variances > 1e-6).sum()} sizes of {len(variances)}",
            (variances > 1e-6).mean() > 0.5,
            "predicted",
        ),
        effect(
            "Test 2: with 8,000-byte packets, UDP takes more CPU at both ends",
            f"to receive, {loads[receiving]['udp']:.0f}% against {loads[receiving]['aal5']:.0f}%",
            (loads.loc["udp"] > loads.loc["aal5"]).to_numpy().all(),
            "fitted",
        ),
        figure("Native ATM's peak", 22.2, peak["aal5"], " Mb/s", "fitted"),
        figure("UDP's peak", 21, peak["udp"], " Mb/s", "fitted"),
    ]


def _judge_cbr(test4: pd.DataFrame) -> list[Claim]:
    lost = test4.groupby("offered_mbps")["message_loss_percent"]
    under, over = lost.max()[1.9], lost.min()[2.1]
    peaks = test4.groupby("message")["goodput_mbps"].max() * 1000
    return [
        effect(
            "Test 4: the 2 Mb/s circuit loses what is offered beyond it",
            f"{under:.0f}% at 1.9 Mb/s, {over:.0f}% or more at 2.1",
            under == 0 < over,
            "fitted",
        ),
        effect(
            "Each larger size gets more through, for its lower AAL5 overhead",
            ", ".join(f"{peak:,.0f}" for peak in peaks) + " kb/s",
            (peaks.diff().dropna() > 2).all(),
            "derived",
        ),
    ]


def _judge_conference(table: pd.DataFrame, trace: pd.DataFrame) -> list[Claim]:
    lost = table.query("protocol == 'aal5'").set_index("flow")["message_loss_percent"]
    udp = table.query("protocol == 'udp'")
    slow, quick = (trace[trace["flow"] == f"video-{way}"] for way in ("b-to-a", "a-to-b"))
    before_losses = slow[slow["message"].diff(-1) < -1]
    full = before_losses["delay_ms"].mean()
    until_full = before_losses.groupby("run")["message"].min()
    burst = -slow["message"].diff(-1)[lambda step: step < -1] - 1
    sessions = slow["run"].nunique()
    until_late = slow[slow["delay_ms"] > 100].groupby("run")["message"].min()
    calm = (slow["delay_ms"].diff().abs() < 10).mean()
    jitter = quick["delay_ms"].max() - quick["delay_ms"].min()
    return [
        figure("The video from B to A loses", 0.42, lost["video-b-to-a"], "%", "fitted"),
        figure("Its 32 kB buffer, once full, delays it by about", 300, full, " ms", "predicted"),
        effect(
            "In one session, the first loss came after 2,700 packets",
            f"after {until_full.min():,} to {until_full.max():,}",
            until_full.min() <= 2700 <= until_full.max(),
            "predicted",
        ),
        effect(
            "Packets are lost one or two at a time",
            f"{(burst <= 2).mean():.0%} of the losses",
            (burst <= 2).mean() > 0.9,
            "built in",
        ),
        effect(
            "In one session of nine, the buffer never fills",
            f"in {sessions - len(until_full)}",
            0 < sessions - len(until_full) <= 2,
            "predicted",
        ),
        effect(
            "The delay stays low for about 1,000 packets, and then rises",
            f"it first passes 100 ms after {until_late.min():,} to {until_late.max():,}",
            700 < until_late.median() < 1400,
            "predicted",
        ),
        effect(
            "From packet to packet it mostly changes by under 10 ms",
            f"{calm:.1%} of the time",
            calm > 0.9,
            "predicted",
        ),
        effect(
            "No audio is lost, nor video from A to B",
            f"{lost.drop('video-b-to-a').max():.0f}%",
            lost.drop("video-b-to-a").max() == 0,
            "fitted",
        ),
        effect(
            "From A to B the delay varies by tens of milliseconds",
            f"by {jitter:.1f} ms; the paper itself suspects its software",
            jitter >= 20,
            "derived",
        ),
        effect(
            "Over UDP nothing is lost, and the delay varies by no more than about 2 ms",
            f"{udp['message_loss_percent'].max():.0f}%, and it stays under "
            f"{udp['max_delay_ms'].max():.1f} ms",
            udp["message_loss_percent"].max() == 0 and udp["max_delay_ms"].max() <= 2,
            "fitted",
        ),
    ]


def _judge_circuits(table: pd.DataFrame) -> list[Claim]:
    audio = table.query("flow == 'audio'")
    ubr, _, shared, own = audio["delay_sd_ms"]
    return [
        trial(
            "Its open question: a circuit with a contract shields the audio from other traffic",
            f"its delay deviates by {own:.1f} ms on its own CBR circuit, {shared:.1f} on one "
            f"shared with the video, and {ubr:.1f} on UBR",
            own < min(shared, ubr) and audio["message_loss_percent"].iloc[-1] == 0,
            "derived",
        )
    ]
