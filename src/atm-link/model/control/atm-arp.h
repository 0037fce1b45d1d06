// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_ARP_H
#define ATM_ARP_H

#include "ns3/atm-arp-header.h"
#include "ns3/atm-circuit.h"

#include <map>
#include <vector>

namespace ns3
{

/**
 * A host's part in ATMARP (RFC 1577), as a client or as the server of its subnet.
 *
 * The server asks each client who it is, by InATMARP, and keeps that while their circuit lasts. It
 * answers a request from its table, or with a NAK.
 */
class AtmArp : public Object
{
  public:
    /// Given nothing if there was no answer but NAKs.
    using Resolved = std::function<void(std::optional<AtmNsapAddress>)>;

    static TypeId GetTypeId();

    void SetAddresses(Ipv4Address ip, const AtmNsapAddress& atm);
    const AtmNsapAddress& GetAtmAddress() const;

    /// Be a client, on this end of a circuit to the server.
    void SetServer(Ptr<AtmCircuit> circuit);

    /// Be the server, on this end of a circuit to a client.
    void AddClient(Ptr<AtmCircuit> circuit);

    /// Find the ATM address of a host. If it is known, the function is called at once.
    void Resolve(Ipv4Address ip, Resolved resolved);

  protected:
    void DoDispose() override;

  private:
    struct Entry
    {
        AtmNsapAddress atm;
        Time expiry;
    };

    struct Query
    {
        std::vector<Resolved> waiting;
        uint32_t tries{0};
        EventId retry;
    };

    void Use(Ptr<AtmCircuit> circuit);
    void AskClient(AtmCircuit* circuit, uint32_t tries);
    void Retry(Ipv4Address ip);
    void AskServer(Ipv4Address ip) const;
    void Receive(AtmCircuit* circuit, Ptr<Packet> packet);
    void AnswerRequest(AtmCircuit& circuit, const AtmArpHeader& request);
    void AnswerInverseRequest(AtmCircuit& circuit, const AtmArpHeader& request);
    void Learn(const AtmArpHeader::Party& party);
    void Finish(Ipv4Address ip, const std::optional<AtmNsapAddress>& atm);

    Time m_retryInterval;
    uint32_t m_maxTries{0};
    Time m_lifetime;

    AtmArpHeader::Party m_self;
    Ptr<AtmCircuit> m_server;
    bool m_isRegistered{false};
    std::map<const AtmCircuit*, EventId> m_inverseRetries;
    std::map<Ipv4Address, Entry> m_table;
    std::map<Ipv4Address, Query> m_queries;
};

} // namespace ns3

#endif // ATM_ARP_H
