// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_LEG_H
#define ATM_LEG_H

#include "atm-leg-state.h"

#include "ns3/atm-contract.h"
#include "ns3/traced-callback.h"

namespace ns3
{

/**
 * Cell-level traces fire when the engine catches up, which may be after the fact, so they carry
 * their own time. A trace sink must not send, or read a port's state.
 */
using AtmCellTrace = TracedCallback<Time, const AtmCell&>;
using AtmDropTrace = TracedCallback<Time, AtmCircuitId, AtmDropReason>;

/// One circuit on one link. Legs are chained along the route, so no cell needs a table look-up.
struct AtmLeg : AtmLegAtPort, AtmLegAtAdapter, AtmLegCounts
{
    AtmCircuitId id;
    AtmService service{AtmService::UBR};
    AtmAal aal{AtmAal::AAL5};
    bool hasSource{false}; //!< an adapter or a route feeds this leg
    bool used{false};      //!< cells have been bound for it, so its route is fixed
    uint32_t number{0};    //!< among the link's legs, in the order that they got a source
    uint32_t weight{1};
    double minimumCellRate{0};
    AtmTick sourceCellTime{0};  //!< of the circuit's first link
    AtmCellSink* sink{nullptr}; //!< null at a switch that has no route for it
    AtmLeg* next{nullptr};      //!< beyond the switch at the far end

    /// Pass AtmCellSink::Expect to every sink from here on.
    void Expect(int64_t cells)
    {
        for (AtmLeg* leg = this; leg; leg = leg->next)
        {
            leg->used = true;
            leg->sourceCellTime = sourceCellTime;
            if (leg->sink)
            {
                leg->sink->Expect(cells);
            }
        }
    }

    /// Count a train's first cells as lost on their arrival. No sink downstream will see them.
    void Drop(const AtmTrain& train, uint16_t cells, AtmDropReason why, const AtmDropTrace& trace)
    {
        if (train.run.Has(AtmCellRun::RM))
        {
            ++rmCellsDropped;
        }
        else
        {
            drops.AddDropped(why, cells);
            lastCellsDropped += train.run.endsFrame && cells == train.run.count;
        }
        Expect(-cells);
        for (uint16_t index = 0; !trace.IsEmpty() && index < cells; ++index)
        {
            trace(AtmToTime(train.arrival + index * train.spacing), id, why);
        }
    }
};

/// The bytes of one cell of a run.
AtmCell AtmBuildCell(const AtmCellRun& run, uint16_t index);

/// Report each cell of a run to a trace, the first at the given tick.
inline void
AtmTraceCells(const AtmCellTrace& trace, const AtmCellRun& run, AtmTick first, AtmTick spacing)
{
    for (uint16_t index = 0; !trace.IsEmpty() && index < run.count; ++index)
    {
        trace(AtmToTime(first + index * spacing), AtmBuildCell(run, index));
    }
}

} // namespace ns3

#endif // ATM_LEG_H
