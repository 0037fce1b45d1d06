// SPDX-License-Identifier: GPL-2.0-only

#include "atm-signalling.h"

#include "ns3/atm-host.h"
#include "ns3/node.h"
#include "ns3/simulator.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(AtmSignalling);

TypeId
AtmSignalling::GetTypeId()
{
    static TypeId tid = TypeId("ns3::AtmSignalling")
                            .SetParent<Object>()
                            .SetGroupName("AtmLink")
                            .AddConstructor<AtmSignalling>()
                            .AddAttribute("ProcessingTime",
                                          "The time that the node takes over each message.",
                                          TimeValue(Time()),
                                          MakeTimeAccessor(&AtmSignalling::m_processingTime),
                                          MakeTimeChecker(Time()));
    return tid;
}

void
AtmSignalling::Process(std::function<void()> function)
{
    const auto host = GetObject<AtmHost>();
    m_busyUntil = Max(m_busyUntil, Now()) +
                  (host ? host->GetCpu().Scale(m_processingTime) : m_processingTime);
    Simulator::ScheduleWithContext(GetObject<Node>()->GetId(),
                                   m_busyUntil - Now(),
                                   [function = std::move(function)] { function(); });
}

} // namespace ns3
