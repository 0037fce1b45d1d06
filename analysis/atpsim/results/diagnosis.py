"""What limited each flow, judged from its run's counts. docs/results.md gives the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from atpsim.resolve.contracts import find_slowest_rate
from atpsim.resolve.flows import Flow
from atpsim.resolve.points import Point
from atpsim.results.ceilings import find_bytes_per_cell
from atpsim.results.link_loads import (
    Load,
    find_busiest_links,
    find_delay_seconds,
    find_sending_seconds,
)
from atpsim.results.tables import Row
from atpsim.scenario import schema

BUSY = 0.85  # a link, CPU or contract that is used this much is a limit
FULL = 0.95
COSTLY_LOSS = 0.1
NOTABLE_LOSS = 0.01


class Limit(NamedTuple):
    name: str
    evidence: str


def find_limits(point: Point, rows: Sequence[Row]) -> list[Limit | None]:
    loads = find_busiest_links(point, rows)
    return [
        _Run(point, index, row, loads[index]).judge() if index in loads else _judge_stalled(row)
        for index, row in enumerate(rows)
    ]


def _judge_stalled(row: Row) -> Limit | None:
    """Nothing was delivered."""
    if row["status"] == "rejected":
        return Limit("contract", f"link {row['rejected_at']} had no room for it")
    return _blame_losses(row) if row["cells_dropped"] or row["frames_lost"] else None


def _blame_losses(row: Row) -> Limit:
    dropped = row["cells_dropped"]
    policed = row["dropped_policed"] + min(row["dropped_clp_threshold"], row["cells_tagged"])
    unread = row["host_drops"] + row.get("socket_drops", 0)
    if policed > dropped / 2:
        return Limit("contract", f"{policed:,} cells broke its contract and were dropped")
    if row["dropped_fifo_full"] > dropped / 2:
        return Limit("host", f"the receiver's adapter lost {row['dropped_fifo_full']:,} cells")
    if unread > row["crc_errors"]:
        return Limit("host", f"the receiver had no room for {unread:,} good packets")
    evidence = f"{row['frames_lost']:,} of its {row['frames_sent']:,} frames were lost"
    if "retransmissions" in row:
        evidence += f" (resent: {row['retransmissions']:,}, timeouts: {row['timeouts']:,})"
    return Limit("loss", evidence)


@dataclass(frozen=True)
class _Run:
    point: Point
    index: int
    row: Row
    load: Load

    @property
    def flow(self) -> Flow:
        return self.point.flows[self.index]

    def judge(self) -> Limit:
        keys, row = self.flow.keys, self.row
        if keys.traffic == "echo":
            return self._judge_echo()
        use, busiest = self._find_busiest()
        lost = row.get("message_loss_percent", 0) / 100
        if keys.traffic in schema.PACED_TRAFFIC:
            if lost >= NOTABLE_LOSS and use < BUSY:
                return _blame_losses(row)
            if lost < NOTABLE_LOSS and self._gets_what_it_offers(is_crowded=use >= BUSY):
                return Limit("application", f"it sent only as its rate of {keys.rate} allows")
        if use >= BUSY and self._wastes_cells():
            return _blame_losses(row)
        delay = find_delay_seconds(self.point, self.index)
        if use >= BUSY and delay > row["seconds"] / 2:
            return Limit(
                "wire", f"crossing the links took {delay / row['seconds']:.0%} of its time"
            )
        if use < FULL and (cap := self._find_binding_cap(strictly=use >= BUSY)):
            return cap
        if use >= BUSY:
            return busiest
        if row.get("retransmissions") or row.get("timeouts") or lost >= COSTLY_LOSS:
            return _blame_losses(row)
        if keys.service == "abr":
            return Limit("contract", "ABR's allowed rate left the links room")
        if not self.flow.protocol.is_reliable or (use >= 0.5 and busiest.name == "host"):
            return busiest
        return Limit("window", f"its congestion window was too small: {busiest.evidence}")

    def _find_busiest(self) -> tuple[float, Limit]:
        keys, row = self.flow.keys, self.row
        seconds = find_sending_seconds(self.point, self.index, row)
        uses = [(self.load.share, "wire", f"link {self.load.link} was {{}} busy")]
        for end in ("sender", "receiver"):
            uses.append(
                (row.get(f"{end}_cpu_percent", 0) / 100, "host", f"the {end}'s CPU was {{}} busy")
            )
        reading = row.get("messages_delivered", 0) * keys.read_time.ns / 1e9 / seconds
        uses.append((reading, "host", "the receiver spent {} of its time reading"))
        if keys.shaping and (contract := find_slowest_rate(keys)):
            share = (row["cells_sent"] + row["rm_cells"]) / seconds / contract
            own = (share, "contract", f"it used {{}} of its {contract:,.0f} cells/s")
            uses = [own] if share >= FULL else [*uses, own]  # however full others make the link
        use, name, wording = max(uses, key=lambda use: use[0])
        before, _, after = wording.rpartition("{}")  # a link's name may hold braces
        return use, Limit(name, f"{before}{min(use, 1):.0%}{after}")

    def _judge_echo(self) -> Limit:
        row = self.row
        if row.get("timeouts") or row.get("message_loss_percent", 0) / 100 >= NOTABLE_LOSS:
            return _blame_losses(row)
        cpus = (row.get("sender_cpu_percent", 0) + row.get("receiver_cpu_percent", 0)) / 100
        if cpus >= 0.5:
            return Limit("host", f"the two CPUs took {min(cpus, 1):.0%} of the time")
        return Limit("application", "it waits for each echo before it sends again")

    def _gets_what_it_offers(self, is_crowded: bool) -> bool:
        keys = self.flow.keys
        assert keys.rate
        offered = float(keys.rate.amount) / 1e6
        if keys.traffic == "on-off":
            offered *= keys.on_time.ns / (keys.on_time.ns + keys.off_time.ns)
        is_steady = keys.traffic == "periodic"
        if self.row["goodput_mbps"] >= offered * (FULL if is_steady else BUSY):
            return True
        # A random source may offer less than its mean in any one run.
        return not (is_steady or is_crowded or self._find_binding_cap() or self.row.get("timeouts"))

    def _wastes_cells(self) -> bool:
        """Whether many of the cells that arrived brought the application nothing."""
        row = self.row
        if not (row["frames_lost"] or row.get("retransmissions") or row.get("socket_drops")):
            return False
        useful: float = row["bytes_delivered"] / find_bytes_per_cell(self.flow)
        return bool(useful < (1 - COSTLY_LOSS) * row["cells_delivered"] or row["dropped_policed"])

    def _find_binding_cap(self, strictly: bool = False) -> Limit | None:
        flow, row = self.flow, self.row
        if not flow.protocol.is_reliable:
            return None
        cap = min(flow.window_bytes or flow.buffer, flow.buffer)
        round_trip = row["frame_latency_ms"] / 1e3 + find_delay_seconds(self.point, self.index)
        # This round trip leaves out the hosts' work, so a flow at its cap may seem well below it.
        share = 0.7 if strictly or row["retransmissions"] else 0.3
        if row["goodput_mbps"] < share * cap * 8e-6 / round_trip:
            return None
        key = "window" if cap == flow.window_bytes else "buffer"
        return Limit("window", f"flow.{key} lets it send {cap:,} bytes in each round trip")
