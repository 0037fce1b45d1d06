// SPDX-License-Identifier: GPL-2.0-only

#include "atm-aal5-reassembler.h"

#include <algorithm>

namespace ns3
{

Aal5Reassembler::Aal5Reassembler(uint32_t maxCells)
    : m_maxCells(maxCells)
{
}

Ptr<const Aal5Pdu>
Aal5Reassembler::Add(const AtmCellRun& run)
{
    const uint16_t kept = std::min<uint32_t>(run.count, m_maxCells - m_cells);
    m_cells += kept;
    if (!m_runs.empty() && m_runs.back().pdu == run.pdu &&
        m_runs.back().first + m_runs.back().count == run.first)
    {
        m_runs.back().count += kept;
    }
    else if (kept > 0)
    {
        m_runs.push_back({.pdu = run.pdu, .first = run.first, .count = kept});
    }
    if (!run.endsFrame)
    {
        return nullptr;
    }
    Ptr<const Aal5Pdu> pdu = Join();
    m_runs.clear();
    m_cells = 0;
    return pdu;
}

Ptr<const Aal5Pdu>
Aal5Reassembler::Join() const
{
    // All the cells of one PDU and no others: those are its bytes already.
    if (m_runs.size() == 1 && m_cells == m_runs.front().pdu->GetCellCount())
    {
        return m_runs.front().pdu;
    }
    std::vector<uint8_t> bytes;
    bytes.reserve(m_cells * ATM_PAYLOAD_SIZE);
    for (const AtmCellRun& run : m_runs)
    {
        const auto cells = run.pdu->GetCells(run.first, run.count);
        bytes.insert(bytes.end(), cells.begin(), cells.end());
    }
    const Aal5Pdu& last = *m_runs.back().pdu;
    const auto joined = Create<Aal5Pdu>(std::span(bytes), nullptr, last.GetPosition());
    joined->SetDeparture(last.GetDeparture());
    return joined;
}

} // namespace ns3
