// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_CRC32_H
#define ATM_CRC32_H

#include <cstdint>
#include <span>

namespace ns3
{

/**
 * The CRC-32 of AAL5 (ITU-T I.363.5). It shares Ethernet's polynomial but is not reflected, so
 * neither zlib's routine nor ns-3's will do. Uses carry-less multiplication where the CPU has it.
 */
uint32_t AtmCrc32(std::span<const uint8_t> bytes);

/// The same value, by table alone.
uint32_t AtmCrc32ByTable(std::span<const uint8_t> bytes);

/// AtmCrc32 of any bytes followed by their own CRC.
constexpr uint32_t ATM_CRC32_OF_VALID_FRAME = ~uint32_t{0xC704DD7B};

} // namespace ns3

#endif // ATM_CRC32_H
