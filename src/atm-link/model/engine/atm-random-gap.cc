// SPDX-License-Identifier: GPL-2.0-only

#include "atm-random-gap.h"

#include <algorithm>
#include <cmath>

namespace ns3
{

void
AtmRandomGap::Start(double probability, Ptr<UniformRandomVariable> random)
{
    m_misses = ENDLESS;
    if (probability > 0)
    {
        m_random = random;
        m_logMissProbability = std::log1p(-probability);
        Draw();
    }
}

void
AtmRandomGap::Draw()
{
    // The geometric distribution, by inversion. ns-3's uniform variate is never 0 or 1.
    const double misses = std::log(m_random->GetValue()) / m_logMissProbability;
    m_misses = static_cast<uint64_t>(std::min(misses, static_cast<double>(ENDLESS)));
}

} // namespace ns3
