// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_CELL_H
#define ATM_CELL_H

#include <array>
#include <compare>
#include <cstdint>
#include <ostream>
#include <span>

namespace ns3
{

constexpr uint32_t ATM_HEADER_SIZE = 5;
constexpr uint32_t ATM_PAYLOAD_SIZE = 48;
constexpr uint32_t ATM_CELL_SIZE = ATM_HEADER_SIZE + ATM_PAYLOAD_SIZE;

/// Lower VCIs are reserved for signalling and management.
constexpr uint16_t ATM_FIRST_USER_VCI = 32;

/// The label of a circuit on one link.
struct AtmCircuitId
{
    uint8_t vpi{0};
    uint16_t vci{0};

    auto operator<=>(const AtmCircuitId&) const = default;
};

std::ostream& operator<<(std::ostream& os, AtmCircuitId id);

/// The UNI cell header of ITU-T I.361.
struct AtmCellHeader
{
    using Bytes = std::array<uint8_t, ATM_HEADER_SIZE>;

    /// The bits of a user cell's payload type: it ends an AAL5 frame, and EFCI.
    static constexpr uint8_t END_OF_FRAME = 1;
    static constexpr uint8_t CONGESTION = 2;

    /// The payload type of an RM cell.
    static constexpr uint8_t RESOURCE_MANAGEMENT = 6;

    AtmCircuitId circuit;
    uint8_t payloadType{0}; //!< 3 bits
    bool clp{false};        //!< cell loss priority
    uint8_t gfc{0};         //!< generic flow control, 4 bits

    /// The header as sent, with its HEC.
    Bytes Serialize() const;
    static AtmCellHeader Deserialize(const Bytes& bytes);

    bool operator==(const AtmCellHeader&) const = default;
};

/// A cell as it stands on the wire.
struct AtmCell
{
    AtmCellHeader::Bytes header;
    std::array<uint8_t, ATM_PAYLOAD_SIZE> payload;
};

/// Header error control (ITU-T I.432.1): CRC-8 with polynomial 0x07, plus the coset 0x55.
uint8_t AtmHec(std::span<const uint8_t, 4> header);

bool AtmHecMatches(const AtmCellHeader::Bytes& header);

/// Flip the one bit that makes the HEC match. Returns false if there is none.
bool AtmHecCorrect(AtmCellHeader::Bytes& header);

/// Flip a bit, counted in the order sent.
inline void
AtmFlipBit(std::span<uint8_t> bytes, uint32_t bit)
{
    bytes[bit / 8] ^= 0x80 >> (bit % 8);
}

} // namespace ns3

#endif // ATM_CELL_H
