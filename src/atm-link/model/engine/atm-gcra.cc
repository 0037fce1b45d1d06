// SPDX-License-Identifier: GPL-2.0-only

#include "atm-gcra.h"

#include <cmath>

namespace ns3
{

AtmTick
AtmCellInterval(double cellsPerSecond)
{
    return std::llround(ATM_TICKS_PER_SECOND / cellsPerSecond);
}

AtmGcra::AtmGcra(const AtmContract& contract)
    : m_peakInterval(AtmCellInterval(contract.peakCellRate)),
      m_sustainedInterval(m_peakInterval)
{
    if (contract.service == AtmService::VBR)
    {
        m_sustainedInterval = AtmCellInterval(contract.sustainableCellRate);
        const __int128_t perCell = m_sustainedInterval - m_peakInterval;
        // Three and a half days. More could overflow at the end of the longest simulation.
        constexpr AtmTick most = 300'000 * ATM_TICKS_PER_SECOND;
        m_burstTolerance = std::min<__int128_t>((contract.maxBurstSize - 1) * perCell, most);
    }
}

} // namespace ns3
