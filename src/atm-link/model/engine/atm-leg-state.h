// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_LEG_STATE_H
#define ATM_LEG_STATE_H

#include "atm-measures.h"

#include <optional>

namespace ns3
{

class Aal5Reassembler;

/// What the switch port that feeds a leg keeps for the circuit.
struct AtmLegAtPort
{
    int64_t queued{0};
    bool inFrame{false};                       //!< a frame has begun to enter the queue
    std::optional<AtmDropReason> discarding{}; //!< the rest of the frame
    AtmWasteMeter waste{};
};

/// What the adapter that a leg leads to keeps for the circuit.
struct AtmLegAtAdapter
{
    Aal5Reassembler* reassembler{nullptr};
    bool congested{false}; //!< the last data cell had EFCI set
    AtmDelayMeter delay{};
};

/// Drops are those on entering or crossing the leg. RM cells are counted apart from data cells.
struct AtmLegCounts
{
    uint64_t cellsSent{0};
    uint64_t cellsDelivered{0};
    uint64_t cellsTagged{0};
    uint64_t lastCellsDropped{0};
    AtmDropCounts drops{};

    uint64_t rmCellsSent{0};
    uint64_t rmCellsDelivered{0};
    uint64_t rmCellsDropped{0};
};

} // namespace ns3

#endif // ATM_LEG_STATE_H
