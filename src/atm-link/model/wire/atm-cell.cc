// SPDX-License-Identifier: GPL-2.0-only

#include "atm-cell.h"

namespace ns3
{

std::ostream&
operator<<(std::ostream& os, AtmCircuitId id)
{
    return os << +id.vpi << '.' << id.vci;
}

AtmCellHeader::Bytes
AtmCellHeader::Serialize() const
{
    const uint32_t word = uint32_t{gfc} << 28 | circuit.vpi << 20 | circuit.vci << 4 |
                          (payloadType & 7) << 1 | uint32_t{clp};
    Bytes bytes{uint8_t(word >> 24), uint8_t(word >> 16), uint8_t(word >> 8), uint8_t(word)};
    bytes[4] = AtmHec(std::span(bytes).first<4>());
    return bytes;
}

AtmCellHeader
AtmCellHeader::Deserialize(const Bytes& bytes)
{
    const uint32_t word = uint32_t{bytes[0]} << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    return {.circuit = {uint8_t(word >> 20), uint16_t(word >> 4)},
            .payloadType = uint8_t(word >> 1 & 7),
            .clp = (word & 1) != 0,
            .gfc = uint8_t(word >> 28)};
}

uint8_t
AtmHec(std::span<const uint8_t, 4> header)
{
    uint8_t crc = 0;
    for (uint8_t byte : header)
    {
        crc ^= byte;
        for (int bit = 0; bit < 8; ++bit)
        {
            crc = crc << 1 ^ (crc & 0x80 ? 0x07 : 0);
        }
    }
    return crc ^ 0x55;
}

bool
AtmHecMatches(const AtmCellHeader::Bytes& header)
{
    return AtmHec(std::span(header).first<4>()) == header[4];
}

bool
AtmHecCorrect(AtmCellHeader::Bytes& header)
{
    for (uint32_t bit = 0; bit < ATM_HEADER_SIZE * 8; ++bit)
    {
        AtmFlipBit(header, bit);
        if (AtmHecMatches(header))
        {
            return true;
        }
        AtmFlipBit(header, bit);
    }
    return false;
}

} // namespace ns3
