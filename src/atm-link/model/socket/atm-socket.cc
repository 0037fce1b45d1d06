// SPDX-License-Identifier: GPL-2.0-only

#include "atm-socket.h"

#include "ns3/atm-net-device.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(AtmSocket);

TypeId
AtmSocket::GetTypeId()
{
    static TypeId tid = TypeId("ns3::AtmSocket").SetParent<Socket>().SetGroupName("AtmLink");
    return tid;
}

void
AtmSocket::SetNode(Ptr<Node> node)
{
    m_node = node;
}

Socket::SocketErrno
AtmSocket::GetErrno() const
{
    return m_errno;
}

Ptr<Node>
AtmSocket::GetNode() const
{
    return m_node;
}

int
AtmSocket::Bind(const Address& address)
{
    if (!AtmPvcAddress::IsMatchingType(address))
    {
        return Fail(ERROR_AFNOSUPPORT);
    }
    if (!m_address.IsInvalid())
    {
        return Fail(ERROR_INVAL);
    }
    const auto pvc = AtmPvcAddress::ConvertFrom(address);
    Ptr<AtmNetDevice> device;
    if (pvc.GetInterface() < m_node->GetNDevices())
    {
        device = DynamicCast<AtmNetDevice>(m_node->GetDevice(pvc.GetInterface()));
    }
    if (!device)
    {
        return Fail(ERROR_NODEV);
    }
    Ptr<AtmCircuit> circuit = device->GetCircuit(pvc.GetCircuitId());
    if (!circuit)
    {
        return Fail(ERROR_ADDRNOTAVAIL);
    }
    if (circuit->HasUser())
    {
        return Fail(ERROR_ADDRINUSE);
    }
    Claim(circuit);
    return 0;
}

int
AtmSocket::Bind()
{
    return 0;
}

int
AtmSocket::Bind6()
{
    return Fail(ERROR_AFNOSUPPORT);
}

int
AtmSocket::SendTo(Ptr<Packet> packet, uint32_t flags, const Address& address)
{
    return EnsureBound(address) == 0 ? Send(packet, flags) : -1;
}

Ptr<Packet>
AtmSocket::RecvFrom(uint32_t maxSize, uint32_t flags, Address& from)
{
    from = m_address;
    return Recv(maxSize, flags);
}

int
AtmSocket::GetSockName(Address& address) const
{
    address = m_address;
    return 0;
}

int
AtmSocket::GetPeerName(Address& address) const
{
    return m_address.IsInvalid() ? Fail(ERROR_NOTCONN) : GetSockName(address);
}

bool
AtmSocket::SetAllowBroadcast(bool allowBroadcast)
{
    return !allowBroadcast;
}

bool
AtmSocket::GetAllowBroadcast() const
{
    return false;
}

const Ptr<AtmCircuit>&
AtmSocket::GetCircuit() const
{
    return m_circuit;
}

int
AtmSocket::EnsureBound(const Address& address)
{
    return m_circuit && address == m_address ? 0 : Bind(address);
}

void
AtmSocket::Claim(Ptr<AtmCircuit> circuit)
{
    m_circuit = circuit;
    m_address = circuit->GetAddress();
    circuit->SetUser(MakeUser());
}

void
AtmSocket::Release()
{
    if (Ptr<AtmCircuit> circuit = m_circuit)
    {
        m_circuit = nullptr;
        circuit->ClearUser();
    }
}

int
AtmSocket::Fail(SocketErrno error) const
{
    m_errno = error;
    return -1;
}

void
AtmSocket::DoDispose()
{
    m_circuit = nullptr;
    m_node = nullptr;
    Socket::DoDispose();
}

} // namespace ns3
