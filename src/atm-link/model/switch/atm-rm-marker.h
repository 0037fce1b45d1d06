// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATM_RM_MARKER_H
#define ATM_RM_MARKER_H

#include "atm-port-input.h"

#include "ns3/atm-alarm.h"
#include "ns3/atm-rm-cell.h"

namespace ns3
{

/**
 * Writes a switch's explicit rate into one circuit's backward RM cells, in front of a port's input.
 *
 * The rate comes from another port, the one that sends the circuit's forward cells. The two catch
 * up at different times, so it is read by an event, in the nanosecond in which the cell arrives.
 */
class AtmRmMarker : public AtmCellSink
{
  public:
    AtmRmMarker(AtmPortInput& input, AtmSwitchPort& forwardPort, const AtmLeg& forwardLeg);

    void Expect(int64_t cells) override;
    void Accept(const AtmTrain& train) override;

  private:
    struct Pending
    {
        AtmTick arrival;
        AtmRmCell cell;
    };

    void SetAlarm();
    void Mark();

    AtmPortInput& m_input;
    AtmSwitchPort& m_forwardPort;
    const AtmLeg& m_forwardLeg;
    AtmRing<Pending> m_pending;
    AtmAlarm m_alarm;
};

} // namespace ns3

#endif // ATM_RM_MARKER_H
