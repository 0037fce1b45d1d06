// SPDX-License-Identifier: GPL-2.0-only

#include "atm-link-type.h"

namespace ns3
{

namespace
{

template <int64_t LineBytesPerCell, int64_t BitsPerSecond>
constexpr AtmTick
CellTime()
{
    constexpr int64_t bitTicks = LineBytesPerCell * 8 * ATM_TICKS_PER_SECOND;
    static_assert(bitTicks % BitsPerSecond == 0, "a cell time must be a whole number of ticks");
    return bitTicks / BitsPerSecond;
}

constexpr AtmLinkRates LINK_TYPES[] = {
    {"oc3", 155'520'000, CellTime<53, 149'760'000>()},
    {"oc12", 622'080'000, CellTime<53, 599'040'000>()},
    {"oc48", 2'488'320'000, CellTime<53, 2'396'160'000>()},
    {"ds3", 44'736'000, CellTime<53, 40'704'000>()},       // PLCP: 12 cells every 125 us
    {"taxi100", 100'000'000, CellTime<55, 100'000'000>()}, // two command bytes start each cell
    {"taxi140", 140'000'000, CellTime<55, 140'000'000>()},
    {"atm25", 25'600'000, CellTime<54, 25'600'000>()}, // one command byte starts each cell
};

} // namespace

std::span<const AtmLinkRates>
AtmListLinkTypes()
{
    return LINK_TYPES;
}

AtmTick
AtmCellTime(AtmLinkType type)
{
    return LINK_TYPES[static_cast<size_t>(type)].cellTime;
}

} // namespace ns3
