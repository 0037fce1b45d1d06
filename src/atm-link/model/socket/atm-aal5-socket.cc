// SPDX-License-Identifier: GPL-2.0-only

#include "atm-aal5-socket.h"

#include "ns3/uinteger.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(Aal5Socket);
NS_OBJECT_ENSURE_REGISTERED(Aal5SocketFactory);

TypeId
Aal5Socket::GetTypeId()
{
    static TypeId tid = TypeId("ns3::Aal5Socket")
                            .SetParent<AtmSocket>()
                            .SetGroupName("AtmLink")
                            .AddConstructor<Aal5Socket>()
                            .AddAttribute("Mtu",
                                          "The largest write.",
                                          UintegerValue(9180),
                                          MakeUintegerAccessor(&Aal5Socket::m_mtu),
                                          MakeUintegerChecker<uint32_t>(1, AAL5_MAX_SDU))
                            .AddAttribute("RcvBufSize",
                                          "The most bytes that may wait to be read.",
                                          UintegerValue(4 * 1024 * 1024),
                                          MakeUintegerAccessor(&Aal5Socket::m_receiveBuffer),
                                          MakeUintegerChecker<uint32_t>(1))
                            .AddTraceSource("Drop",
                                            "A frame did not fit the receive buffer.",
                                            MakeTraceSourceAccessor(&Aal5Socket::m_dropTrace),
                                            "ns3::Packet::TracedCallback");
    return tid;
}

Socket::SocketType
Aal5Socket::GetSocketType() const
{
    return NS3_SOCK_DGRAM;
}

int
Aal5Socket::Connect(const Address& address)
{
    if (EnsureBound(address) != 0)
    {
        NotifyConnectionFailed();
        return -1;
    }
    NotifyConnectionSucceeded();
    return 0;
}

int
Aal5Socket::Listen()
{
    return Fail(ERROR_OPNOTSUPP);
}

int
Aal5Socket::Close()
{
    m_sendShutDown = true;
    Release();
    return 0;
}

int
Aal5Socket::ShutdownSend()
{
    m_sendShutDown = true;
    return 0;
}

int
Aal5Socket::ShutdownRecv()
{
    m_receiveShutDown = true;
    return 0;
}

uint32_t
Aal5Socket::GetTxAvailable() const
{
    return GetCircuit() && GetCircuit()->IsWritable() ? m_mtu : 0;
}

int
Aal5Socket::Send(Ptr<Packet> packet, uint32_t /* flags */)
{
    const uint32_t size = packet->GetSize();
    if (m_sendShutDown)
    {
        return Fail(ERROR_SHUTDOWN);
    }
    if (!GetCircuit())
    {
        return Fail(ERROR_NOTCONN);
    }
    if (size == 0 || size > m_mtu)
    {
        return Fail(ERROR_MSGSIZE);
    }
    if (!GetCircuit()->IsWritable())
    {
        return Fail(ERROR_AGAIN);
    }
    GetCircuit()->Send(packet->Copy());
    NotifyDataSent(size);
    return static_cast<int>(size);
}

uint32_t
Aal5Socket::GetRxAvailable() const
{
    return m_unread;
}

Ptr<Packet>
Aal5Socket::Recv(uint32_t maxSize, uint32_t /* flags */)
{
    if (m_frames.empty())
    {
        Fail(ERROR_AGAIN);
        return nullptr;
    }
    Ptr<Packet> packet = m_frames.front();
    m_frames.pop_front();
    m_unread -= packet->GetSize();
    return packet->GetSize() > maxSize ? packet->CreateFragment(0, maxSize) : packet;
}

AtmCircuit::User
Aal5Socket::MakeUser()
{
    const Ptr<Aal5Socket> self(this); // a bound socket lives until it is closed
    return {.stack = "aal5",
            .receive = MakeCallback(&Aal5Socket::HandleFrame, self),
            .writable = MakeCallback(&Aal5Socket::HandleWritable, self)};
}

void
Aal5Socket::HandleFrame(Ptr<Packet> packet)
{
    if (m_receiveShutDown)
    {
        return;
    }
    if (uint64_t{m_unread} + packet->GetSize() > m_receiveBuffer)
    {
        m_dropTrace(packet);
        return;
    }
    m_unread += packet->GetSize();
    m_frames.push_back(packet);
    NotifyDataRecv();
}

void
Aal5Socket::HandleWritable()
{
    NotifySend(GetTxAvailable());
}

TypeId
Aal5SocketFactory::GetTypeId()
{
    static TypeId tid = TypeId("ns3::Aal5SocketFactory")
                            .SetParent<SocketFactory>()
                            .SetGroupName("AtmLink")
                            .AddConstructor<Aal5SocketFactory>();
    return tid;
}

Ptr<Socket>
Aal5SocketFactory::CreateSocket()
{
    auto socket = CreateObject<Aal5Socket>();
    socket->SetNode(GetObject<Node>());
    return socket;
}

} // namespace ns3
