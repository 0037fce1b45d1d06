// SPDX-License-Identifier: GPL-2.0-only

#include "atm-crc10.h"

#include <array>

namespace ns3
{

namespace
{

constexpr uint16_t
ShiftIn(uint16_t crc, uint8_t byte, uint32_t bits)
{
    for (uint32_t bit = 0; bit < bits; ++bit)
    {
        const bool feedback = (crc >> 9 ^ byte >> (7 - bit)) & 1;
        crc = (crc << 1 ^ (feedback ? 0x233 : 0)) & 0x3FF;
    }
    return crc;
}

/// Table n holds the CRC of a byte and then n zeros.
constexpr auto CRC10_TABLES = [] {
    std::array<std::array<uint16_t, 256>, 4> tables{};
    for (size_t byte = 0; byte < 256; ++byte)
    {
        tables[0][byte] = ShiftIn(0, byte, 8);
        for (size_t zeros = 1; zeros < tables.size(); ++zeros)
        {
            tables[zeros][byte] = ShiftIn(tables[zeros - 1][byte], 0, 8);
        }
    }
    return tables;
}();

} // namespace

uint16_t
AtmCrc10(std::span<const uint8_t> bytes, uint8_t tail, uint32_t tailBits)
{
    uint16_t crc = 0;
    for (; bytes.size() >= 4; bytes = bytes.subspan(4))
    {
        crc = CRC10_TABLES[3][bytes[0] ^ crc >> 2] ^ CRC10_TABLES[2][bytes[1] ^ (crc & 3) << 6] ^
              CRC10_TABLES[1][bytes[2]] ^ CRC10_TABLES[0][bytes[3]];
    }
    for (uint8_t byte : bytes)
    {
        crc = (crc << 8 & 0x3FF) ^ CRC10_TABLES[0][crc >> 2 ^ byte];
    }
    return ShiftIn(crc, tail, tailBits);
}

} // namespace ns3
