"""The keys under flow.tcp."""

import operator
from typing import Annotated

from atpsim.scenario import fields
from atpsim.scenario.keys import Table, attribute, key
from atpsim.scenario.units import Duration

TCP_CONGESTION = {
    "cubic": "TcpCubic",
    "newreno": "TcpNewReno",
    "linux-reno": "TcpLinuxReno",
    "bbr": "TcpBbr",
    "vegas": "TcpVegas",
    "highspeed": "TcpHighSpeed",
}


class Tcp(Table):
    congestion: Annotated[str, fields.choice(*TCP_CONGESTION)] = key(
        "cubic", "The congestion control"
    )
    sack: bool = attribute("TcpSocketBase::Sack", "Use selective acknowledgements")
    timestamps: bool = attribute(
        "TcpSocketBase::Timestamp",
        "Use the timestamp option, which takes 12 bytes of each segment",
        default=False,
    )
    nagle: bool = attribute(
        "TcpSocket::TcpNoDelay",
        "Hold back small segments while data is in flight",
        default=False,
        convert=operator.not_,
    )
    delayed_ack: bool = attribute(
        "TcpSocket::DelAckCount",
        "Acknowledge every second segment",
        default=False,
        convert=lambda is_on: 2 if is_on else 1,
    )
    min_rto: Annotated[Duration | None, fields.duration("1 ms", "1 h")] = attribute(
        "TcpSocketBase::MinRto",
        "The shortest retransmission timeout",
        unset="200 ms, or more on a circuit shaped to a low rate",
    )
    initial_window: Annotated[int, fields.count(1, 1000, "segments", "packets")] = attribute(
        "TcpSocket::InitialCwnd", "The first congestion window", default=10
    )
