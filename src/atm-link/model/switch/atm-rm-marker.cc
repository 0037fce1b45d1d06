// SPDX-License-Identifier: GPL-2.0-only

#include "atm-rm-marker.h"

#include "atm-switch-port.h"

namespace ns3
{

AtmRmMarker::AtmRmMarker(AtmPortInput& input, AtmSwitchPort& forwardPort, const AtmLeg& forwardLeg)
    : m_input(input),
      m_forwardPort(forwardPort),
      m_forwardLeg(forwardLeg),
      m_alarm([this] {
          Mark();
          SetAlarm();
      })
{
}

void
AtmRmMarker::Expect(int64_t cells)
{
    m_input.Expect(cells);
}

void
AtmRmMarker::Accept(const AtmTrain& train)
{
    m_input.Accept(train);
    if (train.run.Has(AtmCellRun::RM) && m_forwardLeg.service == AtmService::ABR)
    {
        const auto cell = AtmRmCell::Deserialize(train.run.pdu->GetBytes());
        if (cell && cell->backward)
        {
            m_pending.Push({train.arrival, *cell});
            SetAlarm();
        }
    }
}

void
AtmRmMarker::SetAlarm()
{
    if (!m_pending.IsEmpty())
    {
        // Rounded down, so that the cell's own port cannot have taken it in.
        m_alarm.RingBy(m_pending.Front().arrival / ATM_TICKS_PER_NS * ATM_TICKS_PER_NS);
    }
}

void
AtmRmMarker::Mark()
{
    auto [arrival, cell] = m_pending.Front();
    m_pending.Pop();
    const double rate = m_forwardPort.GetExplicitRate(m_forwardLeg);
    if (rate < cell.explicitRate)
    {
        cell.explicitRate = rate;
        m_input.Rewrite(arrival, Create<Aal5Pdu>(cell.Serialize()));
    }
}

} // namespace ns3
