// SPDX-License-Identifier: GPL-2.0-only

#include "atm-transmitter.h"

namespace ns3
{

AtmTransmitter::AtmTransmitter(AtmLink& link)
    : m_link(link),
      m_cellTime(link.GetCellTime()),
      m_alarm([this] {
          CatchUp(AtmNow());
          SetAlarm();
      })
{
    link.SetTransmitter(this);
}

void
AtmTransmitter::WakeFor(AtmTick tick)
{
    if (tick != ATM_NEVER)
    {
        m_alarm.RingBy(m_slot + CountSlotsBefore(tick) * m_cellTime + 1);
    }
}

void
AtmTransmitter::SetAlarm()
{
    const AtmTick urgent = GetEarliestUrgent();
    WakeFor(m_link.IsEventPerCell() ? GetEarliestCell() : urgent);
}

} // namespace ns3
