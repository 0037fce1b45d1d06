// SPDX-License-Identifier: GPL-2.0-only

#include "atm-rm-cell.h"

#include "atm-crc10.h"

#include <algorithm>
#include <cmath>

namespace ns3
{

namespace
{

constexpr uint8_t ABR_PROTOCOL = 1;
constexpr uint8_t DIR = 0x80;
constexpr uint8_t BN = 0x40;
constexpr uint8_t CI = 0x20;
constexpr uint8_t NI = 0x10;

// Offsets in the payload. I.371's queue length and sequence number, at 8 and 12, stay zero.
constexpr size_t ER = 2;
constexpr size_t CCR = 4;
constexpr size_t MCR = 6;
constexpr size_t RESERVED = 16;
constexpr size_t TRAILER = 46; // six reserved bits and the CRC
constexpr uint8_t RESERVED_FILL = 0x6A;

constexpr uint16_t NONZERO = 0x4000;

uint16_t
Read16(std::span<const uint8_t> bytes, size_t offset)
{
    return bytes[offset] << 8 | bytes[offset + 1];
}

void
Write16(std::span<uint8_t> bytes, size_t offset, uint16_t value)
{
    bytes[offset] = value >> 8;
    bytes[offset + 1] = value;
}

uint16_t
ComputeCrc(std::span<const uint8_t> payload)
{
    return AtmCrc10(payload.first(TRAILER), payload[TRAILER], 6);
}

} // namespace

uint16_t
AtmEncodeRate(double cellsPerSecond)
{
    if (cellsPerSecond < 1)
    {
        return 0;
    }
    const double rate = std::min(cellsPerSecond, AtmDecodeRate(UINT16_MAX));
    const int exponent = std::ilogb(rate);
    return NONZERO | exponent << 9 | (static_cast<int>(std::ldexp(rate, 9 - exponent)) - 512);
}

double
AtmDecodeRate(uint16_t bits)
{
    const uint64_t scaled = uint64_t{512U + (bits & 511)} << (bits >> 9 & 31);
    return bits & NONZERO ? scaled / 512. : 0;
}

AtmRmCell::Bytes
AtmRmCell::Serialize() const
{
    Bytes bytes{ABR_PROTOCOL};
    bytes[1] = backward * DIR | fromSwitch * BN | congestion * CI | noIncrease * NI;
    Write16(bytes, ER, AtmEncodeRate(explicitRate));
    Write16(bytes, CCR, AtmEncodeRate(currentRate));
    Write16(bytes, MCR, AtmEncodeRate(minimumRate));
    std::fill(&bytes[RESERVED], &bytes[TRAILER], RESERVED_FILL);
    Write16(bytes, TRAILER, ComputeCrc(bytes));
    return bytes;
}

std::optional<AtmRmCell>
AtmRmCell::Deserialize(std::span<const uint8_t> payload)
{
    if (payload[0] != ABR_PROTOCOL || (Read16(payload, TRAILER) & 0x3FF) != ComputeCrc(payload))
    {
        return std::nullopt;
    }
    return AtmRmCell{.backward = (payload[1] & DIR) != 0,
                     .fromSwitch = (payload[1] & BN) != 0,
                     .congestion = (payload[1] & CI) != 0,
                     .noIncrease = (payload[1] & NI) != 0,
                     .explicitRate = AtmDecodeRate(Read16(payload, ER)),
                     .currentRate = AtmDecodeRate(Read16(payload, CCR)),
                     .minimumRate = AtmDecodeRate(Read16(payload, MCR))};
}

} // namespace ns3
