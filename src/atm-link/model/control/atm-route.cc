// SPDX-License-Identifier: GPL-2.0-only

#include "atm-route.h"

#include "ns3/abort.h"

#include <algorithm>

namespace ns3
{

namespace
{

std::optional<AtmRejection>
FindShortage(const AtmPlug& plug, const AtmContract& contract, size_t hop, bool isBackward)
{
    constexpr double roundingAllowance = 1e-9;
    const double linkRate =
        static_cast<double>(ATM_TICKS_PER_SECOND) / plug.GetOutgoingLink().GetCellTime();
    const double free = std::max(linkRate - plug.reservedRate, 0.0);
    if (contract.GetReservedRate() <= free + linkRate * roundingAllowance)
    {
        return std::nullopt;
    }
    return AtmRejection{hop, isBackward, contract.GetReservedRate(), free};
}

AtmPvc::End
OpenEnd(const AtmPlug& plug, AtmCircuitId id, const AtmContract& contract)
{
    const Ptr<AtmCircuit> circuit = plug.device->OpenCircuit(id, contract);
    circuit->SetContract(contract);
    return {plug.device, circuit};
}

} // namespace

AtmContracts::AtmContracts(const AtmContract& both)
    : AtmContracts(both, both)
{
}

AtmContracts::AtmContracts(const AtmContract& forward, const AtmContract& backward)
    : forward(forward),
      backward(backward)
{
}

AtmLink&
AtmPlug::GetOutgoingLink() const
{
    return device ? device->GetTransmitter().GetLink() : atmSwitch->GetPort(port).GetLink();
}

AtmRoute::AtmRoute(std::vector<AtmHop> hops, const AtmContracts& contracts)
    : m_hops(std::move(hops)),
      m_contracts(contracts)
{
    NS_ABORT_MSG_IF(m_hops.empty() || !m_hops.front().from->device || !m_hops.back().to->device,
                    "A route leads from a host to a host");
    for (size_t hop = 1; hop < m_hops.size(); ++hop)
    {
        const Ptr<AtmSwitch> atmSwitch = m_hops[hop].from->atmSwitch;
        NS_ABORT_MSG_IF(!atmSwitch || atmSwitch != m_hops[hop - 1].to->atmSwitch,
                        "Hop " << hop << " does not start at a switch where the last one ends");
    }
}

const std::vector<AtmHop>&
AtmRoute::GetHops() const
{
    return m_hops;
}

std::optional<AtmRejection>
AtmRoute::Reserve(size_t hop) const
{
    AtmPlug& from = *m_hops.at(hop).from;
    AtmPlug& to = *m_hops.at(hop).to;
    if (const auto rejection = FindShortage(from, m_contracts.forward, hop, false))
    {
        return rejection;
    }
    if (const auto rejection = FindShortage(to, m_contracts.backward, hop, true))
    {
        return rejection;
    }
    from.reservedRate += m_contracts.forward.GetReservedRate();
    to.reservedRate += m_contracts.backward.GetReservedRate();
    return std::nullopt;
}

void
AtmRoute::Free(size_t hop) const
{
    m_hops.at(hop).from->reservedRate -= m_contracts.forward.GetReservedRate();
    m_hops.at(hop).to->reservedRate -= m_contracts.backward.GetReservedRate();
}

std::optional<AtmRejection>
AtmRoute::ReserveAll() const
{
    for (size_t hop = 0; hop < m_hops.size(); ++hop)
    {
        if (const auto rejection = Reserve(hop))
        {
            for (size_t earlier = 0; earlier < hop; ++earlier)
            {
                Free(earlier);
            }
            return rejection;
        }
    }
    return std::nullopt;
}

AtmPvc
AtmRoute::Open() const
{
    std::vector<AtmCircuitId> ids;
    ids.reserve(m_hops.size());
    for (const auto& [from, to, id] : m_hops)
    {
        ids.push_back(
            id ? *id
               : std::max(from->GetOutgoingLink().GetFreeId(), to->GetOutgoingLink().GetFreeId()));
    }
    for (size_t hop = 1; hop < m_hops.size(); ++hop)
    {
        const AtmPlug& in = *m_hops[hop - 1].to;
        const AtmPlug& out = *m_hops[hop].from;
        in.atmSwitch->AddRoute(in.port, ids[hop - 1], out.port, ids[hop], m_contracts.forward);
        in.atmSwitch->AddRoute(out.port, ids[hop], in.port, ids[hop - 1], m_contracts.backward);
    }
    return {OpenEnd(*m_hops.front().from, ids.front(), m_contracts.forward),
            OpenEnd(*m_hops.back().to, ids.back(), m_contracts.backward)};
}

} // namespace ns3
