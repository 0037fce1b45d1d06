// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_AAL5_SOCKET_H
#define ATM_AAL5_SOCKET_H

#include "atm-socket.h"

#include "ns3/socket-factory.h"

#include <deque>

namespace ns3
{

/// Native ATM: each write is one frame, of AAL5 unless the circuit says AAL3/4, and nothing is sent
/// again.
class Aal5Socket : public AtmSocket
{
  public:
    static TypeId GetTypeId();

    using AtmSocket::Recv;
    using AtmSocket::Send;

    SocketType GetSocketType() const override;
    int Connect(const Address& address) override;
    int Listen() override;
    int Close() override;
    int ShutdownSend() override;
    int ShutdownRecv() override;

    /// The MTU, or zero while the circuit's transmit buffer is full.
    uint32_t GetTxAvailable() const override;
    int Send(Ptr<Packet> packet, uint32_t flags) override;
    uint32_t GetRxAvailable() const override;

    /// A frame longer than maxSize is cut short, as in linux-atm.
    Ptr<Packet> Recv(uint32_t maxSize, uint32_t flags) override;

  private:
    AtmCircuit::User MakeUser() override;
    void HandleFrame(Ptr<Packet> packet);
    void HandleWritable();

    uint32_t m_mtu{0};
    uint32_t m_receiveBuffer{0};
    bool m_sendShutDown{false};
    bool m_receiveShutDown{false};
    std::deque<Ptr<Packet>> m_frames;
    uint32_t m_unread{0};
    TracedCallback<Ptr<const Packet>> m_dropTrace;
};

/// AtmHelper aggregates one to each host.
class Aal5SocketFactory : public SocketFactory
{
  public:
    static TypeId GetTypeId();

    Ptr<Socket> CreateSocket() override;
};

} // namespace ns3

#endif // ATM_AAL5_SOCKET_H
