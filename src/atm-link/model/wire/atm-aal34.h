// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_AAL34_H
#define ATM_AAL34_H

#include "atm-cell.h"

#include <map>
#include <optional>
#include <span>
#include <vector>

// AAL3/4 in message mode (ITU-T I.363.3). Each cell says for itself where in a frame it belongs.
namespace ns3
{

constexpr uint32_t AAL34_CELL_PAYLOAD = 44;
constexpr uint32_t AAL34_MAX_SDU = 65535;

/// A frame is a 4-byte header, the SDU padded to a multiple of four, and a 4-byte trailer.
constexpr uint32_t
Aal34CellCount(uint32_t sduSize)
{
    return ((sduSize + 3) / 4 * 4 + 8 + AAL34_CELL_PAYLOAD - 1) / AAL34_CELL_PAYLOAD;
}

class Aal34Segmenter
{
  public:
    /// @param mid the 10 bits that tell this sender's cells from others' on the circuit
    explicit Aal34Segmenter(uint16_t mid = 0);

    /// The 48-byte payloads of the cells for an SDU of 1 to AAL34_MAX_SDU bytes.
    std::vector<uint8_t> Segment(std::span<const uint8_t> sdu);

  private:
    uint16_t m_mid;
    uint8_t m_tag{0};
    uint8_t m_sequence{0};
};

/// Rebuilds the frames of one circuit, whose senders may interleave their cells.
class Aal34Reassembler
{
  public:
    /// Returns the SDU, if this cell ends a frame that has passed every check.
    std::optional<std::vector<uint8_t>> Add(std::span<const uint8_t, ATM_PAYLOAD_SIZE> cell);

  private:
    struct Frame
    {
        std::vector<uint8_t> bytes;
        uint8_t nextSequence{0};
        bool isDamaged{false};
    };

    std::map<uint16_t, Frame> m_frames; //!< those begun, by MID
};

} // namespace ns3

#endif // ATM_AAL34_H
