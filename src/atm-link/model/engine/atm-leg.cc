// SPDX-License-Identifier: GPL-2.0-only

#include "atm-leg.h"

#include <algorithm>

namespace ns3
{

AtmCell
AtmBuildCell(const AtmCellRun& run, uint16_t index)
{
    AtmCellHeader header{.circuit = run.leg->id, .clp = run.Has(AtmCellRun::CLP)};
    if (run.Has(AtmCellRun::RM))
    {
        header.payloadType = AtmCellHeader::RESOURCE_MANAGEMENT;
    }
    if (run.Has(AtmCellRun::EFCI))
    {
        header.payloadType |= AtmCellHeader::CONGESTION;
    }
    if (run.endsFrame && index == run.count - 1 && run.leg->aal == AtmAal::AAL5)
    {
        header.payloadType |= AtmCellHeader::END_OF_FRAME;
    }
    AtmCell cell{header.Serialize(), {}};
    std::ranges::copy(run.pdu->GetCells(run.first + index, 1), cell.payload.begin());
    return cell;
}

} // namespace ns3
