// SPDX-License-Identifier: GPL-2.0-only

#include "atm-measures.h"

#include <cmath>
#include <numeric>

namespace ns3
{

namespace
{

double
DivideByLength(uint64_t slots, AtmTick cellTime, Time length)
{
    return length.IsZero() ? 0 : static_cast<double>(slots) * cellTime / AtmToTicks(length);
}

} // namespace

uint64_t
AtmDropCounts::GetDropped() const
{
    return std::reduce(dropped.begin(), dropped.end());
}

uint64_t
AtmDropCounts::GetDropped(AtmDropReason reason) const
{
    return dropped[static_cast<size_t>(reason)];
}

Time
AtmPortStatistics::GetMeanWait() const
{
    const double slots = cellsSent == 0 ? 0 : static_cast<double>(waitedSlots) / cellsSent;
    return NanoSeconds(std::llround(slots * cellTime / ATM_TICKS_PER_NS));
}

double
AtmPortStatistics::GetUtilization(Time length) const
{
    // The last slot may reach past the end.
    return std::min(1., DivideByLength(cellsSent, cellTime, length));
}

double
AtmPortStatistics::GetMeanOccupancy(Time length) const
{
    return DivideByLength(waitedSlots, cellTime, length);
}

} // namespace ns3
