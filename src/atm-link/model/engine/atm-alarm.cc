// SPDX-License-Identifier: GPL-2.0-only

#include "atm-alarm.h"

#include "ns3/abort.h"
#include "ns3/event-impl.h"
#include "ns3/simulator.h"

namespace ns3
{

AtmTick
AtmNow()
{
    const int64_t now = Simulator::Now().GetNanoSeconds();
    NS_ABORT_MSG_IF(now > ATM_MAX_SECONDS * 1'000'000'000,
                    "ATM links run for at most " << ATM_MAX_SECONDS << " simulated seconds");
    return now * ATM_TICKS_PER_NS;
}

AtmAlarm::AtmAlarm(std::function<void()> ring)
    : m_ring(std::move(ring))
{
}

AtmAlarm::~AtmAlarm()
{
    // EventId::Cancel would start a new simulator if this one has been destroyed.
    if (m_tick != ATM_NEVER)
    {
        m_event.PeekEventImpl()->Cancel();
    }
}

void
AtmAlarm::RingBy(AtmTick tick)
{
    if (tick >= m_tick)
    {
        return;
    }
    if (m_tick != ATM_NEVER)
    {
        m_event.Cancel();
    }
    m_tick = tick;
    const Time now = Simulator::Now();
    m_event = Simulator::Schedule(Max(AtmToTime(tick), now) - now, &AtmAlarm::Ring, this);
}

void
AtmAlarm::Ring()
{
    m_tick = ATM_NEVER;
    m_ring();
}

} // namespace ns3
