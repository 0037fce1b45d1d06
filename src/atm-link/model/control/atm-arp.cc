// SPDX-License-Identifier: GPL-2.0-only

#include "atm-arp.h"

#include "ns3/llc-snap-header.h"
#include "ns3/uinteger.h"

#include <utility>

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(AtmArp);

namespace
{

using Operation = AtmArpHeader::Operation;

constexpr uint16_t ETHERTYPE_ARP = 0x0806;

void
Send(AtmCircuit& circuit,
     Operation operation,
     const AtmArpHeader::Party& source,
     const AtmArpHeader::Party& target)
{
    AtmArpHeader header;
    header.operation = operation;
    header.source = source;
    header.target = target;
    LlcSnapHeader llc;
    llc.SetType(ETHERTYPE_ARP);
    const auto packet = Create<Packet>();
    packet->AddHeader(header);
    packet->AddHeader(llc);
    circuit.Send(packet);
}

} // namespace

TypeId
AtmArp::GetTypeId()
{
    static TypeId tid = TypeId("ns3::AtmArp")
                            .SetParent<Object>()
                            .SetGroupName("AtmLink")
                            .AddConstructor<AtmArp>()
                            .AddAttribute("RetryInterval",
                                          "The time before asking again, after silence or a NAK.",
                                          TimeValue(MilliSeconds(100)),
                                          MakeTimeAccessor(&AtmArp::m_retryInterval),
                                          MakeTimeChecker(NanoSeconds(1)))
                            .AddAttribute("MaxTries",
                                          "How many such intervals pass before giving up.",
                                          UintegerValue(100),
                                          MakeUintegerAccessor(&AtmArp::m_maxTries),
                                          MakeUintegerChecker<uint32_t>(1))
                            .AddAttribute("Lifetime",
                                          "How long a client keeps an answer.",
                                          TimeValue(Minutes(15)),
                                          MakeTimeAccessor(&AtmArp::m_lifetime),
                                          MakeTimeChecker(Time()));
    return tid;
}

void
AtmArp::SetAddresses(Ipv4Address ip, const AtmNsapAddress& atm)
{
    m_self = {atm, ip};
    m_table[ip] = {atm, Time::Max()};
}

const AtmNsapAddress&
AtmArp::GetAtmAddress() const
{
    return m_self.atm.value();
}

void
AtmArp::SetServer(Ptr<AtmCircuit> circuit)
{
    m_server = circuit;
    Use(circuit);
}

void
AtmArp::AddClient(Ptr<AtmCircuit> circuit)
{
    Use(circuit);
    m_inverseRetries[PeekPointer(circuit)] =
        Simulator::ScheduleNow(&AtmArp::AskClient, this, PeekPointer(circuit), 0);
}

void
AtmArp::Resolve(Ipv4Address ip, Resolved resolved)
{
    if (const auto entry = m_table.find(ip); entry != m_table.end() && Now() < entry->second.expiry)
    {
        resolved(entry->second.atm);
        return;
    }
    Query& query = m_queries[ip];
    query.waiting.push_back(std::move(resolved));
    if (query.waiting.size() > 1)
    {
        return;
    }
    query.retry = Simulator::Schedule(m_retryInterval, &AtmArp::Retry, this, ip);
    // Hosts that start together would otherwise ask before the server has heard from any.
    if (m_isRegistered)
    {
        AskServer(ip);
    }
}

void
AtmArp::DoDispose()
{
    m_server = nullptr;
    m_queries.clear();
    Object::DoDispose();
}

void
AtmArp::Use(Ptr<AtmCircuit> circuit)
{
    circuit->SetUser(
        {.stack = "ip", .receive = MakeCallback(&AtmArp::Receive, this, PeekPointer(circuit))});
}

void
AtmArp::AskClient(AtmCircuit* circuit, uint32_t tries)
{
    if (tries < m_maxTries)
    {
        Send(*circuit, Operation::INVERSE_REQUEST, m_self, {});
        m_inverseRetries[circuit] =
            Simulator::Schedule(m_retryInterval, &AtmArp::AskClient, this, circuit, tries + 1);
    }
}

void
AtmArp::Retry(Ipv4Address ip)
{
    Query& query = m_queries.at(ip);
    if (++query.tries == m_maxTries)
    {
        Finish(ip, std::nullopt);
        return;
    }
    query.retry = Simulator::Schedule(m_retryInterval, &AtmArp::Retry, this, ip);
    if (m_server)
    {
        AskServer(ip);
    }
}

void
AtmArp::AskServer(Ipv4Address ip) const
{
    Send(*m_server, Operation::REQUEST, m_self, {.ip = ip});
}

void
AtmArp::Receive(AtmCircuit* circuit, Ptr<Packet> packet)
{
    LlcSnapHeader llc;
    AtmArpHeader header;
    if (packet->GetSize() < LLC_SNAP_HEADER_LENGTH || !packet->RemoveHeader(llc) ||
        llc.GetType() != ETHERTYPE_ARP || !packet->RemoveHeader(header) || !header.source.atm ||
        !header.source.ip)
    {
        return;
    }
    switch (header.operation)
    {
    case Operation::REQUEST:
        Learn(header.source);
        AnswerRequest(*circuit, header);
        break;
    case Operation::INVERSE_REQUEST:
        AnswerInverseRequest(*circuit, header);
        break;
    case Operation::INVERSE_REPLY:
        m_inverseRetries[circuit].Cancel();
        Learn(header.source);
        break;
    case Operation::REPLY:
        Learn(header.source);
        break;
    case Operation::NAK: // the host may yet register, so the query's timer runs on
        break;
    }
}

/// A reply has the host that was asked for as its source. A NAK is a copy of the request.
void
AtmArp::AnswerRequest(AtmCircuit& circuit, const AtmArpHeader& request)
{
    const auto entry = request.target.ip ? m_table.find(*request.target.ip) : m_table.end();
    if (entry == m_table.end())
    {
        Send(circuit, Operation::NAK, request.source, request.target);
    }
    else
    {
        Send(circuit, Operation::REPLY, {entry->second.atm, entry->first}, request.source);
    }
}

void
AtmArp::AnswerInverseRequest(AtmCircuit& circuit, const AtmArpHeader& request)
{
    Send(circuit, Operation::INVERSE_REPLY, m_self, request.source);
    Learn(request.source);
    if (m_server && !std::exchange(m_isRegistered, true))
    {
        for (const auto& [ip, query] : m_queries)
        {
            AskServer(ip);
        }
    }
}

void
AtmArp::Learn(const AtmArpHeader::Party& party)
{
    m_table[*party.ip] = {*party.atm, m_server ? Now() + m_lifetime : Time::Max()};
    Finish(*party.ip, party.atm);
}

void
AtmArp::Finish(Ipv4Address ip, const std::optional<AtmNsapAddress>& atm)
{
    if (auto query = m_queries.extract(ip))
    {
        query.mapped().retry.Cancel();
        for (const Resolved& resolved : query.mapped().waiting)
        {
            resolved(atm);
        }
    }
}

} // namespace ns3
