// SPDX-License-Identifier: GPL-2.0-only

#include "atm-channel.h"

#include "ns3/abort.h"
#include "ns3/atm-attributes.h"
#include "ns3/log.h"

#include <algorithm>

namespace ns3
{

NS_LOG_COMPONENT_DEFINE("AtmChannel");
NS_OBJECT_ENSURE_REGISTERED(AtmChannel);

namespace
{

std::vector<std::string>
ListTypeNames()
{
    std::vector<std::string> names;
    std::ranges::transform(AtmListLinkTypes(), std::back_inserter(names), &AtmLinkRates::name);
    return names;
}

} // namespace

TypeId
AtmChannel::GetTypeId()
{
    static TypeId tid =
        TypeId("ns3::AtmChannel")
            .SetParent<Channel>()
            .SetGroupName("AtmLink")
            .AddConstructor<AtmChannel>()
            .AddAttribute("Type",
                          "The physical layer, which sets the cell rate. Set it before attaching.",
                          AtmEnumValue(AtmLinkType::OC3),
                          MakeAtmGuardedAccessor(&AtmChannel::m_type, &AtmChannel::IsLoose),
                          MakeAtmNameChecker<AtmLinkType>(ListTypeNames))
            .AddAttribute("Delay",
                          "The propagation delay, one way. Set it before the first frame.",
                          TimeValue(MicroSeconds(5)),
                          MakeAtmGuardedAccessor(&AtmChannel::m_delay, &AtmChannel::UpdateIfUnused),
                          MakeTimeChecker(Time(0), Seconds(100)))
            .AddAttribute("BitErrorRate",
                          "The chance that any one bit of a cell is flipped.",
                          DoubleValue(0),
                          MakeAtmGuardedAccessor(&AtmChannel::m_bitErrorRate, &AtmChannel::Update),
                          MakeDoubleChecker<double>(0, 1))
            .AddAttribute(
                "EventPerCell",
                "Move each cell by an event of its own. Slower; the results are the same.",
                BooleanValue(false),
                MakeAtmGuardedAccessor(&AtmChannel::m_eventPerCell, &AtmChannel::UpdateIfUnused),
                MakeBooleanChecker())
            .AddTraceSource("CellDrop",
                            "A cell had a bad header, or reached a switch with no route for it.",
                            MakeTraceSourceAccessor(&AtmChannel::m_cellDropTrace),
                            "ns3::AtmChannel::DropTracedCallback");
    return tid;
}

AtmChannel::End
AtmChannel::Attach(Ptr<NetDevice> device)
{
    NS_ABORT_MSG_IF(m_attached == 2, "An ATM channel has two ends");
    if (m_attached == 0)
    {
        for (auto& link : m_links)
        {
            link = std::make_unique<AtmLink>(GetLinkSettings(), m_cellDropTrace);
        }
    }
    if (device)
    {
        m_devices.push_back(device);
    }
    const std::size_t end = m_attached++;
    return {m_links[end].get(), m_links[1 - end].get()};
}

AtmLink::Settings
AtmChannel::GetLinkSettings() const
{
    return {.cellTime = AtmCellTime(m_type),
            .delay = AtmToTicks(m_delay),
            .bitErrorRate = m_bitErrorRate,
            .eventPerCell = m_eventPerCell};
}

bool
AtmChannel::IsLoose() const
{
    return m_attached == 0;
}

bool
AtmChannel::Update()
{
    if (!IsLoose())
    {
        NS_LOG_INFO("Delay " << m_delay.As(Time::US) << ", bit error rate " << m_bitErrorRate);
        m_links[0]->Change(GetLinkSettings());
        m_links[1]->Change(GetLinkSettings());
    }
    return true;
}

/// With cells on their way, a shorter delay would reorder them.
bool
AtmChannel::UpdateIfUnused()
{
    return (IsLoose() || !(m_links[0]->IsUsed() || m_links[1]->IsUsed())) && Update();
}

int64_t
AtmChannel::AssignStreams(int64_t stream)
{
    NS_ABORT_MSG_IF(m_attached == 0, "Attach the channel before assigning its streams");
    const int64_t used = m_links[0]->AssignStreams(stream);
    return used + m_links[1]->AssignStreams(stream + used);
}

std::size_t
AtmChannel::GetNDevices() const
{
    return m_devices.size();
}

Ptr<NetDevice>
AtmChannel::GetDevice(std::size_t i) const
{
    return m_devices.at(i);
}

void
AtmChannel::DoDispose()
{
    m_devices.clear();
    Channel::DoDispose();
}

} // namespace ns3
