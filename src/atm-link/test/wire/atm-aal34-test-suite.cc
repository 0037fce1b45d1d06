// SPDX-License-Identifier: GPL-2.0-only

// AAL3/4's cells, and what its receiver makes of lost, damaged and interleaved ones.

#include "../atm-test.h"

#include "ns3/atm-aal34.h"

#include <algorithm>
#include <numeric>

using namespace ns3;

namespace
{

AtmTestSuite g_suite("atm-aal34");

using Bytes = std::vector<uint8_t>;
using Cells = std::vector<std::array<uint8_t, ATM_PAYLOAD_SIZE>>;

Bytes
MakeSdu(size_t size, uint8_t first = 1)
{
    Bytes sdu(size);
    std::iota(sdu.begin(), sdu.end(), first);
    return sdu;
}

void
Append(Cells& cells, Aal34Segmenter& segmenter, const Bytes& sdu)
{
    const Bytes bytes = segmenter.Segment(sdu);
    for (size_t offset = 0; offset < bytes.size(); offset += ATM_PAYLOAD_SIZE)
    {
        std::copy_n(&bytes[offset], ATM_PAYLOAD_SIZE, cells.emplace_back().begin());
    }
}

Cells
Segment(const std::vector<Bytes>& sdus, uint16_t mid = 0)
{
    Aal34Segmenter segmenter(mid);
    Cells cells;
    for (const Bytes& sdu : sdus)
    {
        Append(cells, segmenter, sdu);
    }
    return cells;
}

std::vector<Bytes>
Reassemble(const Cells& cells)
{
    Aal34Reassembler reassembler;
    std::vector<Bytes> sdus;
    for (const auto& cell : cells)
    {
        if (const auto sdu = reassembler.Add(cell))
        {
            sdus.push_back(*sdu);
        }
    }
    return sdus;
}

/// By long division, by x^10 + x^9 + x^5 + x^4 + x + 1.
uint32_t
FindRemainder(std::span<const uint8_t> bytes)
{
    uint32_t remainder = 0;
    for (size_t bit = 0; bit < 8 * bytes.size(); ++bit)
    {
        remainder = remainder << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
        remainder ^= (remainder & 0x400) != 0 ? 0x633 : 0;
    }
    return remainder;
}

ATM_TEST(EachCellHasItsTypeNumberMidLengthAndCrc)
{
    const Cells cells = Segment({MakeSdu(101), MakeSdu(3)}, 0x2A5);
    EXPECT_EQ(cells.size(), 4);
    const std::array types{0b10, 0b00, 0b01, 0b11};
    const std::array lengths{44, 44, 24, 12};
    for (size_t index = 0; index < cells.size(); ++index)
    {
        const auto& cell = cells[index];
        EXPECT_EQ((cell[0] >> 6), types.at(index));
        EXPECT_EQ((cell[0] >> 2 & 0xF), index);
        EXPECT_EQ(((cell[0] & 3) << 8 | cell[1]), 0x2A5);
        EXPECT_EQ((cell[46] >> 2), lengths.at(index));
        EXPECT_EQ(FindRemainder(cell), 0);
    }
    const Bytes single(&cells[3][2], &cells[3][14]);
    EXPECT((single == Bytes{0, 1, 0, 3, 1, 2, 3, 0, 0, 1, 0, 3}));
}

ATM_TEST(EverySizeComesBack)
{
    std::vector<Bytes> sdus{MakeSdu(AAL34_MAX_SDU)};
    for (size_t size = 1; size <= 300; ++size)
    {
        sdus.push_back(MakeSdu(size, size));
    }
    EXPECT(Reassemble(Segment(sdus)) == sdus);
}

ATM_TEST(ALostCellCostsOnlyItsOwnFrame)
{
    const std::vector<Bytes> sdus{MakeSdu(100, 1), MakeSdu(100, 2), MakeSdu(100, 3)};
    for (int lost = 0; lost < 9; ++lost)
    {
        Cells cells = Segment(sdus);
        cells.erase(cells.begin() + lost);
        std::vector<Bytes> others = sdus;
        others.erase(others.begin() + lost / 3);
        EXPECT(Reassemble(cells) == others);
    }
}

ATM_TEST(SixteenLostCellsFoolTheNumbersButNotTheLengthOrTheTags)
{
    const Cells whole = Segment({MakeSdu(872, 1), MakeSdu(872, 2)}); // 20 cells each
    Cells within = whole;
    within.erase(within.begin() + 1, within.begin() + 17);
    EXPECT((Reassemble(within) == std::vector<Bytes>(1, MakeSdu(872, 2))));

    // Two frames of 16 cells, spliced into one of the right length.
    Cells across = Segment({MakeSdu(696, 1), MakeSdu(696, 2)});
    across.erase(across.begin() + 8, across.begin() + 24);
    EXPECT(Reassemble(across).empty());
}

ATM_TEST(AnyWrongBitSpoilsTheFrame)
{
    for (size_t bit = 0; bit < size_t{3} * 8 * ATM_PAYLOAD_SIZE; ++bit)
    {
        Cells cells = Segment({MakeSdu(100)});
        cells[bit / 8 / ATM_PAYLOAD_SIZE][bit / 8 % ATM_PAYLOAD_SIZE] ^= 1 << bit % 8;
        EXPECT(Reassemble(cells).empty());
    }
}

ATM_TEST(SendersWithDifferentMidsMayInterleave)
{
    const Cells first = Segment({MakeSdu(200, 1)}, 1);
    const Cells second = Segment({MakeSdu(200, 2)}, 0x301);
    Cells mixed;
    for (size_t index = 0; index < first.size(); ++index)
    {
        mixed.insert(mixed.end(), {first[index], second[index]});
    }
    EXPECT((Reassemble(mixed) == std::vector{MakeSdu(200, 1), MakeSdu(200, 2)}));
}

} // namespace
