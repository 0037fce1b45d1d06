// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_CRC10_H
#define ATM_CRC10_H

#include <cstdint>
#include <span>

namespace ns3
{

/// The CRC-10 of RM and AAL3/4 cells, of the bytes and then the given high bits of one.
uint16_t AtmCrc10(std::span<const uint8_t> bytes, uint8_t tail = 0, uint32_t tailBits = 0);

} // namespace ns3

#endif // ATM_CRC10_H
