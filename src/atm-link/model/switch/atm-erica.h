// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_ERICA_H
#define ATM_ERICA_H

#include "ns3/atm-leg.h"

#include <vector>

namespace ns3
{

/**
 * The explicit rates of one output port, by ERICA with queue control (Jain, Kalyanaraman, Goyal,
 * Fahmy and Viswanathan). Each circuit gets its minimum rate, and the rest is shared max-min.
 */
class AtmErica
{
  public:
    struct Settings
    {
        double utilization;   //!< the share of the line to aim for
        uint32_t interval;    //!< slots for each measurement, unless many circuits need more
        uint32_t targetQueue; //!< cells; a longer queue lowers the capacity on offer
        double delta;         //!< overload up to this much still evens out the rates
    };

    AtmErica(const Settings& settings, AtmTick cellTime);

    /// Count the first cell of an ABR run, as it comes to the port in the given slot.
    void CountAbrCell(const AtmCellRun& run, AtmTick slot);

    /// Count cells that the port sent for the classes above ABR.
    void CountHigherCells(int64_t cells)
    {
        m_higherCells += cells;
    }

    /// The first slot of the next interval. ATM_NEVER while no circuit is active.
    AtmTick GetIntervalEnd() const
    {
        return m_intervalEnd;
    }

    /// Call at that slot, with the length of the ABR queue.
    void EndInterval(int64_t queued);

    /// The rate to offer a circuit that leaves by this port.
    double GetExplicitRate(const AtmLeg& leg);

  private:
    struct Circuit
    {
        double minimumRate{0};
        double currentRate{0};         //!< from its last forward RM cell
        double activity{0};            //!< one if just seen, and less with each interval since
        int64_t cells{0};              //!< in this interval
        std::optional<double> offer{}; //!< in this interval, above the minimum
    };

    void Restart();
    void StartInterval(AtmTick slot);
    Circuit& GetCircuit(const AtmLeg& leg);
    double GetQueueFactor(int64_t queued) const;
    double GetFairShare() const;
    double ComputeOffer(const Circuit& circuit);

    Settings m_settings;
    AtmTick m_cellTime;
    double m_lineRate;
    int64_t m_intervalSlots{0};
    AtmTick m_intervalEnd{ATM_NEVER};
    std::vector<Circuit> m_circuits; //!< by leg number
    std::vector<uint32_t> m_active;
    int64_t m_higherCells{0};

    // Rates are in cells per second, and leave out the circuits' minimum rates.
    bool m_measured{false}; //!< an interval has ended since the port was last quiet
    double m_activity{0};   //!< the number of active circuits
    double m_inputRate{0};
    double m_spareRate{0}; //!< what the higher classes leave
    double m_capacity{0};  //!< the same, less what drains the queue
    double m_largestOffer{0};
    double m_previousLargestOffer{0};
};

} // namespace ns3

#endif // ATM_ERICA_H
