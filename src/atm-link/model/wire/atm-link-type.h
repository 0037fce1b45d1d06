// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_LINK_TYPE_H
#define ATM_LINK_TYPE_H

#include "atm-time.h"

#include <span>

namespace ns3
{

enum class AtmLinkType
{
    OC3,
    OC12,
    OC48,
    DS3,
    TAXI100,
    TAXI140,
    ATM25,
};

struct AtmLinkRates
{
    const char* name;
    int64_t lineRate; //!< bits per second, with all framing
    AtmTick cellTime;
};

/// In the order of AtmLinkType.
std::span<const AtmLinkRates> AtmListLinkTypes();

/// The time that one cell takes on the link, its share of the framing included.
AtmTick AtmCellTime(AtmLinkType type);

} // namespace ns3

#endif // ATM_LINK_TYPE_H
