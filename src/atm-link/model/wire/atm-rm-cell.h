// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_RM_CELL_H
#define ATM_RM_CELL_H

#include "atm-cell.h"

#include <optional>

namespace ns3
{

/// Cells per second in TM 4.0's 16-bit floating point, rounded down. Below one, that is zero.
uint16_t AtmEncodeRate(double cellsPerSecond);
double AtmDecodeRate(uint16_t bits);

/// The payload of an ABR resource management cell (TM 4.0, 5.10.3). Rates are in cells per second.
struct AtmRmCell
{
    using Bytes = std::array<uint8_t, ATM_PAYLOAD_SIZE>;

    bool backward{false};   //!< DIR
    bool fromSwitch{false}; //!< BN: not turned round by the destination
    bool congestion{false}; //!< CI
    bool noIncrease{false}; //!< NI
    double explicitRate{0};
    double currentRate{0};
    double minimumRate{0};

    Bytes Serialize() const;

    /// Returns nothing if the CRC or the protocol identifier is wrong.
    static std::optional<AtmRmCell> Deserialize(std::span<const uint8_t> payload);

    bool operator==(const AtmRmCell&) const = default;
};

} // namespace ns3

#endif // ATM_RM_CELL_H
