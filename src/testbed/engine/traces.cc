// SPDX-License-Identifier: GPL-2.0-only

#include "traces.h"

#include "ns3/uinteger.h"

#include <iomanip>

namespace ns3
{

namespace
{

/// Writes a line for one subject.
struct Log
{
    void operator()(auto... values) const
    {
        *out << Now().GetNanoSeconds() << ' ' << subject;
        ((*out << ' ' << values), ...) << '\n';
    }

    std::ostream* out;
    size_t subject;
};

/// In packets, or full segments.
void
TraceWindow(const Flow& flow, Log log)
{
    const Ptr<Socket> socket = flow.GetConnection().GetSocket(Circuit::FROM);
    if (UintegerValue segment; socket->GetAttributeFailSafe("SegmentSize", segment))
    {
        socket->TraceConnectWithoutContext(
            "CongestionWindow",
            Callback<void, uint32_t, uint32_t>([=](uint32_t, uint32_t bytes) {
                log(static_cast<double>(bytes) / segment.Get());
            }));
        return;
    }
    socket->TraceConnectWithoutContext(
        "CongestionWindow",
        Callback<void, double, double>([=](double, double packets) { log(packets); }));
}

void
TraceRoundTrip(const Flow& flow, Log log)
{
    const Ptr<Socket> socket = flow.GetConnection().GetSocket(Circuit::FROM);
    const Callback<void, Time, Time> callback(
        [=](Time, Time sample) { log(sample.GetNanoSeconds()); });
    if (!socket->TraceConnectWithoutContext("LastRTT", callback))
    {
        socket->TraceConnectWithoutContext("RTT", callback); // all that an older ns-3's TCP has
    }
}

void
TraceDelay(const Flow& flow, Log log)
{
    if (TrafficMeter* meter = flow.GetDeliveries())
    {
        meter->Trace([=](uint64_t message, Time delay) { log(message, delay.GetNanoSeconds()); });
    }
}

/// Each is called for every flow that has a simulated sender.
const std::map<std::string, void (*)(const Flow&, Log)> FLOW_TRACES{
    {"window", TraceWindow},
    {"rtt", TraceRoundTrip},
    {"delay", TraceDelay},
};

} // namespace

void
Traces::Add(const PlanLine& line,
            Recorder& recorder,
            const Network& network,
            const std::deque<Circuit>& circuits,
            const std::vector<std::unique_ptr<Flow>>& flows)
{
    const std::string& name = line.GetText("name");
    if (name != "queue" && !FLOW_TRACES.contains(name))
    {
        line.Fail("there is no trace " + name);
    }
    std::ostream* out = &(recorder.Open(name) << std::setprecision(10));
    if (name == "queue")
    {
        std::vector<AtmPvc::End> ends;
        for (const Circuit& circuit : circuits)
        {
            if (circuit.HasEnds())
            {
                ends.insert(ends.end(),
                            {circuit.GetEnd(Circuit::FROM), circuit.GetEnd(Circuit::TO)});
            }
        }
        m_queueSampler.emplace(
            network.GetSwitches(),
            ends,
            Max(line.GetTime("every"), NanoSeconds(1)),
            [out](size_t index, uint32_t port, int64_t cells) { Log{out, index}(port, cells); });
        return;
    }
    for (size_t index = 0; index < flows.size(); ++index)
    {
        if (flows[index]->GetConnection().GetSocket(Circuit::FROM))
        {
            FLOW_TRACES.at(name)(*flows[index], {out, index});
        }
    }
}

} // namespace ns3
