// SPDX-License-Identifier: GPL-2.0-only

#include "traffic-source.h"

#include "ns3/atm-attributes.h"

namespace ns3
{

NS_OBJECT_ENSURE_REGISTERED(TrafficSource);

TypeId
TrafficSource::GetTypeId()
{
    const auto beforeConfigure = [](auto member) {
        return MakeAtmGuardedAccessor(member, [](auto& self) { return !self.m_setup.socket; });
    };
    const auto beforeStart = [](auto member) {
        return MakeAtmGuardedAccessor(member, [](auto& self) { return !self.GetFirstWrite(); });
    };
    static TypeId tid =
        TypeId("ns3::TrafficSource")
            .SetParent<Application>()
            .SetGroupName("Testbed")
            .AddConstructor<TrafficSource>()
            .AddAttribute("Pattern",
                          "When messages are written.",
                          AtmEnumValue(Pattern::BULK),
                          beforeConfigure(&TrafficSource::m_pattern),
                          MakeAtmNameChecker<Pattern>(
                              [] { return TrafficPattern::GetRegistry().GetNames(); }))
            .AddAttribute("Bytes",
                          "The bytes to write in all. Zero means no end.",
                          UintegerValue(8 << 20),
                          beforeConfigure(&TrafficSource::m_bytes),
                          MakeUintegerChecker<uint64_t>())
            .AddAttribute("MessageSize",
                          "The bytes in each write.",
                          UintegerValue(8192),
                          beforeConfigure(&TrafficSource::m_messageSize),
                          MakeUintegerChecker<uint32_t>(1))
            .AddAttribute(
                "SmallestSize",
                "If not zero, an endless flow's datagrams vary evenly from this to MessageSize.",
                UintegerValue(0),
                beforeConfigure(&TrafficSource::m_smallestSize),
                MakeUintegerChecker<uint32_t>())
            .AddAttribute("Tick",
                          "A paced source's timer: a message waits for its next tick.",
                          TimeValue(NanoSeconds(1)),
                          MakeTimeAccessor(&TrafficSource::m_tick),
                          MakeTimeChecker(NanoSeconds(1)))
            .AddAttribute("DropWhenFull",
                          "Skip a paced datagram that finds no room, and do not wait.",
                          BooleanValue(false),
                          MakeBooleanAccessor(&TrafficSource::m_dropWhenFull),
                          MakeBooleanChecker())
            .AddAttribute("Loopback",
                          "Each datagram is sent back, and timed, but not waited for.",
                          BooleanValue(false),
                          MakeBooleanAccessor(&TrafficSource::m_loopback),
                          MakeBooleanChecker())
            .AddAttribute("Rate",
                          "The application's bits per second: steady, mean, or while on.",
                          DoubleValue(1e6),
                          beforeStart(&TrafficSource::m_rate),
                          MakeDoubleChecker<double>(1))
            .AddAttribute("OnTime",
                          "The seconds in each on period.",
                          StringValue("ns3::ExponentialRandomVariable[Mean=0.01]"),
                          beforeStart(&TrafficSource::m_onTime),
                          MakePointerChecker<RandomVariableStream>())
            .AddAttribute("OffTime",
                          "The seconds in each off period.",
                          StringValue("ns3::ExponentialRandomVariable[Mean=0.01]"),
                          beforeStart(&TrafficSource::m_offTime),
                          MakePointerChecker<RandomVariableStream>())
            .AddAttribute("File",
                          "A file of at least Bytes to send, in place of the flow's own pattern.",
                          StringValue(),
                          beforeConfigure(&TrafficSource::m_filename),
                          MakeStringChecker())
            .AddAttribute("EchoTimeout",
                          "How long to wait for the echo of a datagram before sending the next.",
                          TimeValue(Seconds(1)),
                          MakeTimeAccessor(&TrafficSource::m_echoTimeout),
                          MakeTimeChecker(NanoSeconds(1)))
            .AddTraceSource("Connected",
                            "The source is about to write its first message.",
                            MakeTraceSourceAccessor(&TrafficSource::m_connectedTrace),
                            "ns3::TracedValueCallback::Void")
            .AddTraceSource("Finished",
                            "The source has nothing more to send or to wait for.",
                            MakeTraceSourceAccessor(&TrafficSource::m_finishedTrace),
                            "ns3::TracedValueCallback::Void");
    return tid;
}

} // namespace ns3
