// SPDX-License-Identifier: GPL-2.0-only

#include "connection.h"

#include "ns3/atp-socket.h"
#include "ns3/boolean.h"
#include "ns3/inet-socket-address.h"
#include "ns3/socket-factory.h"
#include "ns3/tcp-bbr.h"
#include "ns3/tcp-cubic.h"

namespace ns3
{

Connection::Connection(const PlanLine& line, Circuit& circuit, Recorder& recorder)
    : m_line(line),
      m_circuit(circuit)
{
    for (const Circuit::Side side : {Circuit::FROM, Circuit::TO})
    {
        if (circuit.HasEnds() && !circuit.GetLiveEnd(side))
        {
            m_ends[side] = MakeEnd(circuit.GetEnd(side).device->GetNode(), recorder);
        }
    }
    if (const auto receiver = GetSocket(Circuit::TO);
        receiver && receiver->Bind(GetAddress(Circuit::TO)) != 0)
    {
        line.Fail("the receiver cannot bind its socket");
    }
}

Connection::End
Connection::MakeEnd(Ptr<Node> node, Recorder& recorder) const
{
    const TypeId factory = m_line.GetType("factory", SocketFactory::GetTypeId());
    if (!node->GetObject<SocketFactory>(factory))
    {
        m_line.Fail("the host has no " + factory.GetName());
    }
    End end;
    end.socket = Socket::CreateSocket(node, factory);
    m_line.SetAttributes(*end.socket);
    if (const auto atp = DynamicCast<AtpSocket>(end.socket); atp && m_line.Has("record"))
    {
        atp->SetRecorder(&recorder.OpenRecording(m_line.GetText("record")));
    }
    if (const auto tcp = DynamicCast<TcpSocketBase>(end.socket))
    {
        ObjectFactory algorithm;
        // The TypeId of TcpCubic has the wrong parent in ns-3.37.
        const TypeId cubic = TcpCubic::GetTypeId();
        const bool isCubic = m_line.GetText("congestion") == cubic.GetName();
        algorithm.SetTypeId(
            m_line.GetType("congestion", isCubic ? cubic : TcpCongestionOps::GetTypeId()));
        end.congestion = algorithm.Create<TcpCongestionOps>();
        end.tcpLosses = TcpLossCounter::Install(tcp, end.congestion);
        ExemptResendsFromNagle(tcp);
    }
    return end;
}

Circuit&
Connection::GetCircuit() const
{
    return m_circuit;
}

Ptr<Socket>
Connection::GetSocket(Circuit::Side side) const
{
    return m_ends[side].socket;
}

Address
Connection::GetAddress(Circuit::Side side) const
{
    const auto ip = m_circuit.GetIpDestination();
    return ip ? Address(InetSocketAddress(*ip, m_line.GetNumber<uint16_t>("port")))
              : m_circuit.GetEnd(side).GetAddress();
}

const std::string&
Connection::GetStack() const
{
    return m_line.GetText("stack");
}

bool
Connection::IsReliable() const
{
    return m_line.Has("reliable");
}

void
Connection::AssignStreams(int64_t stream) const
{
    for (const End& end : m_ends)
    {
        if (const auto bbr = DynamicCast<TcpBbr>(end.congestion))
        {
            bbr->SetStream(stream);
        }
        ++stream;
    }
}

void
Connection::WriteResults(std::ostream& out) const
{
    const End& sender = m_ends[Circuit::FROM];
    if (const auto atp = DynamicCast<AtpSocket>(sender.socket))
    {
        out << " retransmissions=" << atp->GetStatistics().retransmissions
            << " timeouts=" << atp->GetStatistics().timeouts;
    }
    else if (sender.tcpLosses)
    {
        out << " retransmissions=" << sender.tcpLosses->GetRetransmissions()
            << " timeouts=" << sender.tcpLosses->GetTimeouts();
    }
}

void
Connection::ExemptResendsFromNagle(Ptr<Socket> socket)
{
    using State = TcpSocketState::TcpCongState_t;
    BooleanValue noDelay;
    if (socket->GetAttributeFailSafe("TcpNoDelay", noDelay) && !noDelay)
    {
        socket->TraceConnectWithoutContext(
            "CongState",
            Callback<void, State, State>([tcp = PeekPointer(socket)](State, State state) {
                const bool resending =
                    state == TcpSocketState::CA_RECOVERY || state == TcpSocketState::CA_LOSS;
                tcp->SetAttribute("TcpNoDelay", BooleanValue(resending));
            }));
    }
}

} // namespace ns3
