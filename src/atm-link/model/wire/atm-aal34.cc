// SPDX-License-Identifier: GPL-2.0-only

#include "atm-aal34.h"

#include "atm-crc10.h"

#include <algorithm>

namespace ns3
{

namespace
{

// The segment type's two bits. A continuation has neither, and a single segment both.
constexpr uint8_t BEGINS = 0x80;
constexpr uint8_t ENDS = 0x40;

constexpr size_t SAR_HEADER = 2;
constexpr size_t SAR_TRAILER = SAR_HEADER + AAL34_CELL_PAYLOAD; //!< its offset
constexpr size_t CPCS_FIELD = 4;
constexpr size_t LONGEST_FRAME = AAL34_MAX_SDU + 1 + 2 * CPCS_FIELD;

uint16_t
ComputeCrc(std::span<const uint8_t> cell)
{
    return AtmCrc10(cell.first(SAR_TRAILER), cell[SAR_TRAILER], 6);
}

/// Check a whole frame's tags and lengths, and cut it down to its SDU.
bool
Unwrap(std::vector<uint8_t>& frame)
{
    if (frame.size() <= 2 * CPCS_FIELD)
    {
        return false;
    }
    const auto trailer = std::span(frame).last<CPCS_FIELD>();
    const size_t allocation = frame[2] << 8 | frame[3];
    const size_t length = trailer[2] << 8 | trailer[3];
    if (frame[0] != 0 || frame[1] != trailer[1] || length > allocation ||
        (length + 3) / 4 * 4 + 2 * CPCS_FIELD != frame.size())
    {
        return false;
    }
    frame.erase(frame.begin(), frame.begin() + CPCS_FIELD);
    frame.resize(length);
    return true;
}

} // namespace

Aal34Segmenter::Aal34Segmenter(uint16_t mid)
    : m_mid(mid & 0x3FF)
{
}

std::vector<uint8_t>
Aal34Segmenter::Segment(std::span<const uint8_t> sdu)
{
    // The header and the trailer are alike: a zero byte, the tag and the length.
    const std::array<uint8_t, CPCS_FIELD> field{0,
                                                m_tag++,
                                                static_cast<uint8_t>(sdu.size() >> 8),
                                                static_cast<uint8_t>(sdu.size())};
    std::vector<uint8_t> frame((sdu.size() + 3) / 4 * 4 + 2 * CPCS_FIELD);
    std::ranges::copy(sdu, std::ranges::copy(field, frame.begin()).out);
    std::ranges::copy(field, frame.end() - CPCS_FIELD);

    std::vector<uint8_t> cells(size_t{Aal34CellCount(sdu.size())} * ATM_PAYLOAD_SIZE);
    std::span<uint8_t> cell = cells;
    for (size_t offset = 0; offset < frame.size(); offset += AAL34_CELL_PAYLOAD)
    {
        const size_t length = std::min<size_t>(AAL34_CELL_PAYLOAD, frame.size() - offset);
        const uint8_t type =
            (offset == 0 ? BEGINS : 0) | (offset + length == frame.size() ? ENDS : 0);
        cell[0] = type | (m_sequence++ & 0xF) << 2 | m_mid >> 8;
        cell[1] = m_mid;
        std::copy_n(&frame[offset], length, &cell[SAR_HEADER]);
        cell[SAR_TRAILER] = length << 2;
        const uint16_t crc = ComputeCrc(cell);
        cell[SAR_TRAILER] |= crc >> 8;
        cell[SAR_TRAILER + 1] = crc;
        cell = cell.subspan(ATM_PAYLOAD_SIZE);
    }
    return cells;
}

std::optional<std::vector<uint8_t>>
Aal34Reassembler::Add(std::span<const uint8_t, ATM_PAYLOAD_SIZE> cell)
{
    if (ComputeCrc(cell) != ((cell[SAR_TRAILER] & 3) << 8 | cell[SAR_TRAILER + 1]))
    {
        return std::nullopt; // not even its MID can be trusted; the gap that it leaves will show
    }
    const bool begins = (cell[0] & BEGINS) != 0;
    const bool ends = (cell[0] & ENDS) != 0;
    const uint8_t sequence = cell[0] >> 2 & 0xF;
    const size_t length = cell[SAR_TRAILER] >> 2;

    const auto [entry, isNew] = m_frames.try_emplace((cell[0] & 3) << 8 | cell[1]);
    Frame& frame = entry->second;
    if (begins)
    {
        frame = {}; // if the frame before lost its end, that alone is lost
    }
    frame.isDamaged |= !begins && (isNew || sequence != frame.nextSequence);
    frame.isDamaged |= ends ? length > AAL34_CELL_PAYLOAD : length != AAL34_CELL_PAYLOAD;
    frame.isDamaged |= frame.bytes.size() + length > LONGEST_FRAME;
    frame.nextSequence = (sequence + 1) & 0xF;
    if (!frame.isDamaged)
    {
        const auto payload = cell.subspan(SAR_HEADER, length);
        frame.bytes.insert(frame.bytes.end(), payload.begin(), payload.end());
    }
    if (!ends)
    {
        return std::nullopt;
    }
    Frame whole = std::move(m_frames.extract(entry).mapped());
    if (whole.isDamaged || !Unwrap(whole.bytes))
    {
        return std::nullopt;
    }
    return std::move(whole.bytes);
}

} // namespace ns3
