// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_AAL5_REASSEMBLER_H
#define ATM_AAL5_REASSEMBLER_H

#include "ns3/atm-train.h"

#include <vector>

namespace ns3
{

/// Rebuilds one circuit's frames from the cells that did arrive.
class Aal5Reassembler
{
  public:
    /// One more than the longest valid frame. Cells beyond it are not kept.
    static constexpr uint32_t MAX_CELLS = Aal5CellCount(AAL5_MAX_SDU) + 1;

    /// AAL3/4 finds its frames itself, so it is given the cells of several that lost their ends.
    static constexpr uint32_t MAX_AAL34_CELLS = 32'768;

    explicit Aal5Reassembler(uint32_t maxCells = MAX_CELLS);

    /// Returns null, or at the end of a frame its PDU, which the caller must check.
    Ptr<const Aal5Pdu> Add(const AtmCellRun& run);

  private:
    Ptr<const Aal5Pdu> Join() const;

    uint32_t m_maxCells;
    std::vector<AtmCellRun> m_runs;
    uint32_t m_cells{0};
};

} // namespace ns3

#endif // ATM_AAL5_REASSEMBLER_H
