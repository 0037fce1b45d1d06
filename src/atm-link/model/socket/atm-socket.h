// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_SOCKET_H
#define ATM_SOCKET_H

#include "ns3/atm-circuit.h"
#include "ns3/node.h"
#include "ns3/socket.h"

namespace ns3
{

/// What sockets on a permanent circuit share. Binding to an AtmPvcAddress claims the circuit.
class AtmSocket : public Socket
{
  public:
    static TypeId GetTypeId();

    void SetNode(Ptr<Node> node);

    using Socket::Recv;
    using Socket::RecvFrom;
    using Socket::Send;
    using Socket::SendTo;

    SocketErrno GetErrno() const override;
    Ptr<Node> GetNode() const override;
    int Bind(const Address& address) override;

    /// There is no circuit to choose by default, so this succeeds and leaves it to Connect.
    int Bind() override;
    int Bind6() override;

    int SendTo(Ptr<Packet> packet, uint32_t flags, const Address& address) override;
    Ptr<Packet> RecvFrom(uint32_t maxSize, uint32_t flags, Address& from) override;
    int GetSockName(Address& address) const override;

    /// A circuit has one peer, which goes by the address of this end.
    int GetPeerName(Address& address) const override;

    bool SetAllowBroadcast(bool allowBroadcast) override;
    bool GetAllowBroadcast() const override;

  protected:
    /// This socket, as the user of a circuit.
    virtual AtmCircuit::User MakeUser() = 0;

    /// Null unless bound.
    const Ptr<AtmCircuit>& GetCircuit() const;

    /// Bind, unless already bound to that address.
    int EnsureBound(const Address& address);

    /// Become the circuit's user, in place of any other.
    void Claim(Ptr<AtmCircuit> circuit);

    /// Give the circuit up. The socket keeps its address.
    void Release();

    /// Set the error, and return -1.
    int Fail(SocketErrno error) const;

    void DoDispose() override;

  private:
    Ptr<Node> m_node;
    Ptr<AtmCircuit> m_circuit;
    Address m_address;
    mutable SocketErrno m_errno{ERROR_NOTERROR};
};

} // namespace ns3

#endif // ATM_SOCKET_H
